// A shared board that really boots: a reservation through a wrong date and restarts, and the recovery of a hang.
import { createServer } from 'node:net';
import { writeFiles } from '../../test/support/scratch.ts';
import { listen } from '../../test/support/sshd.ts';
import { CHECK, outcomeOf, writeCheck, type Finding } from './camera.ts';
import { DEVICE, type Machine } from './machine.ts';

const FOR_MS = 3_600_000;
const COLLEAGUE = { env: { MOSS_PERSON: 'a colleague' } };
const PANIC = 'sleep 3; sync; echo c | sudo tee /proc/sysrq-trigger';

const bootIdOf = async (machine: Machine): Promise<string> =>
  (await machine.ssh('cat /proc/sys/kernel/random/boot_id')).trim();

/** A plug on loopback, which passes each connection on to qemu's monitor as a reset. */
async function plugIn(machine: Machine): Promise<void> {
  const plug = createServer((socket) => {
    machine.cutPower();
    socket.end();
  });
  const command = `cat < /dev/tcp/127.0.0.1/${await listen(plug.unref())}`;
  await machine.user.json(['device', 'power', DEVICE, 'set', '--cycle', command]);
}

async function restart(machine: Machine, words: string[]): Promise<Finding> {
  const before = await bootIdOf(machine);
  const { code, all, stdout } = await machine.user.moss(['device', ...words]);
  await machine.awaitBoot();
  const holds = code === 0 && (await bootIdOf(machine)) !== before;
  const what = `device ${words.join(' ')}`;
  return { what, target: 'up, in a new boot', found: (code === 0 ? stdout : all).trim(), holds };
}

async function stillReserved({ user }: Machine, after: string, reservedAt: number): Promise<Finding> {
  const { value } = await user.json(['device', 'reserve'], COLLEAGUE);
  const leftMs: number = value.devices[0].reservation?.leftMs ?? 0;
  const passedMs = performance.now() - reservedAt;
  return {
    what: `a reservation after ${after}`,
    target: 'held, and not cut short',
    found: `${Math.round(leftMs / 1000)} s left, ${Math.round(passedMs / 1000)} s into the hour`,
    holds: leftMs >= FOR_MS - passedMs && leftMs < FOR_MS,
  };
}

async function panic(machine: Machine): Promise<Finding[]> {
  const { user } = machine;
  await user.json(['device', 'power', DEVICE, 'set', '--cycle-after', '20s']);
  const check = { run: `echo MOSS frame latency=1; ${PANIC}`, expect: ['latency.max < 5ms'] };
  writeFiles(user.workspace, { 'panic.yaml': JSON.stringify(check) });
  const { value } = await user.json(['check', 'panic.yaml', '--device', DEVICE]);
  await user.json(['device', 'power', DEVICE, 'set', '--cycle-after', '0']);
  writeCheck(machine, 'fps.mean >= 30 within 10% for 3s');
  await machine.awaitBoot();
  const next = await outcomeOf(machine, CHECK);
  return [
    {
      what: 'a workload that panics the kernel',
      target: 'cycled; inconclusive',
      found: `${value.verdict}: ${value.reason}`,
      holds:
        value.verdict === 'inconclusive' &&
        /power-cycle command was run/.test(value.reason) &&
        value.exitCode === 9,
    },
    { what: 'the next check', target: 'pass', found: next.verdict, holds: next.verdict === 'pass' },
  ];
}

export async function sharing(machine: Machine): Promise<Finding[]> {
  await plugIn(machine);
  const reservedAt = performance.now();
  await machine.user.json(['device', 'reserve', DEVICE, '--for', `${FOR_MS}ms`]);
  await machine.ssh('sudo date -s 2040-01-01');
  const findings = [
    await stillReserved(machine, 'a step of 40 years', reservedAt),
    await restart(machine, ['reboot', DEVICE]),
    await stillReserved(machine, 'a reboot', reservedAt),
    await restart(machine, ['power', DEVICE, 'cycle']),
    await stillReserved(machine, 'a power cycle', reservedAt),
  ];
  await machine.user.json(['device', 'release', DEVICE]);
  return [...findings, ...(await panic(machine))];
}
