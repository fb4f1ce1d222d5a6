// What only a whole machine can do to a check: reboot, step its clock, and end a login.
import { setTimeout } from 'node:timers/promises';
import { awaitCamera, CHECK, outcomeOf, writeCheck, type Finding, type Outcome } from './camera.ts';
import { DEVICE, type Machine } from './machine.ts';

const SECONDS = 20;
/** The ssh logins that upset the board take a core of their own, so single windows are not judged here. */
const STEADY = `fps.mean >= 30 within 2% for ${SECONDS}s`;

function finding(what: string, { verdict, reason }: Outcome, target: string, cause = /./): Finding {
  return { what, found: `${verdict}: ${reason}`, target, holds: verdict === target && cause.test(reason) };
}

async function upset(machine: Machine, criterion: string, act: () => unknown): Promise<Outcome> {
  writeCheck(machine, criterion);
  const checking = outcomeOf(machine, CHECK);
  await awaitCamera(machine);
  await act();
  return checking;
}

export async function clockStep(machine: Machine): Promise<Finding[]> {
  const step = (): Promise<string> =>
    machine.ssh('sudo date -s 2030-06-01 && sleep 3 && sudo date -s 2001-01-01');
  return [finding('the date steps ahead, then back', await upset(machine, STEADY, step), 'pass')];
}

export async function reboots(machine: Machine): Promise<Finding[]> {
  const ways = {
    'a reboot': () => machine.ssh('sudo systemctl reboot').catch(() => ''),
    'a power cut': () => machine.ssh('sync').then(() => machine.cutPower()),
  };
  const findings: Finding[] = [];
  for (const [what, act] of Object.entries(ways)) {
    const outcome = await upset(machine, 'fps.mean >= 30 within 2% for 60s', act);
    findings.push(finding(what, outcome, 'inconclusive', /reboot|shut ?down|told to exit/i));
    await machine.awaitBoot();
  }
  writeCheck(machine, 'fps.mean >= 30 within 10% for 3s');
  return [...findings, finding('the next check', await outcomeOf(machine, CHECK), 'pass')];
}

/** Nobody is logged in from the moment that moss leaves until the interval is over. */
async function detached(machine: Machine, setUp: string): Promise<Outcome> {
  await machine.ssh(setUp);
  await machine.user.moss(['device', 'stop', DEVICE]);
  writeCheck(machine, STEADY);
  await machine.user.moss([...CHECK, '--detach']);
  await setTimeout((SECONDS + 5) * 1000);
  return outcomeOf(machine, ['runs', 'follow']);
}

export async function logouts(machine: Machine): Promise<Finding[]> {
  const killing = (isOn: boolean): string =>
    `printf '[Login]\\nKillUserProcesses=${isOn}\\n' | sudo tee /etc/systemd/logind.conf && sudo systemctl restart systemd-logind`;
  const findings = [
    finding('a logout', await detached(machine, killing(false)), 'pass'),
    finding('one that kills processes', await detached(machine, killing(true)), 'inconclusive', /agent/),
    finding(
      'the same, with lingering',
      await detached(machine, 'sudo loginctl enable-linger sunrise'),
      'pass',
    ),
  ];
  await machine.ssh(`sudo loginctl disable-linger sunrise && ${killing(false)}`);
  return findings;
}
