// A shipped service under real systemd: as a user without lingering and with it, and as root.
import { writeFiles } from '../../test/support/scratch.ts';
import { waitFor } from '../../test/support/wait.ts';
import type { Finding } from './camera.ts';
import { DEVICE, type Machine } from './machine.ts';

const ROOT_DEVICE = 'slow-root';
const UP_MS = 180_000;

/** Its command line says which app and version it is. The build holds its own path, as CMake's do. */
const checkOf = (app: string, version: number, seconds: number): object => ({
  name: app,
  deploy: 'service',
  build: 'echo "exec python3 $PWD/tick.py \\"\\$@\\"" > run.sh',
  run: `sh run.sh ${app}-v${version}`,
  startup: '2m',
  expect: [`latency.max < 20ms for ${seconds}s`],
});
const TICK = 'import time\nwhile True:\n    print("MOSS frame latency=12.5")\n    time.sleep(0.1)\n';

/** Checks a version, and gives a function that ships it. */
async function passed(machine: Machine, device: string, app: string, version: number, seconds = 2) {
  const { user } = machine;
  const check = JSON.stringify(checkOf(app, version, seconds));
  writeFiles(user.workspace, { 'service/tick.py': `${TICK}# ${version}\n`, 'service.yaml': check });
  // On this machine, so that the board's first sight of the version is its trial.
  const checked = await user.moss(['check', 'service.yaml', '--device', 'local']);
  if (checked.code !== 0) throw new Error(checked.all);
  return () => user.start(['ship', '--device', device]);
}

/** As root and without moss: any other login, or an agent, could be what starts the service. */
async function running(machine: Machine): Promise<string> {
  const lines = await machine.ssh('pgrep -af "^python3 .*tick.py" || true', 'root');
  return (lines.match(/\S+-v\d+$/gm) ?? []).toSorted().join(' ');
}

async function expectRunning(machine: Machine, what: string, target: string): Promise<Finding> {
  let found = '';
  const isUp = async (): Promise<boolean> => (found = await running(machine).catch(() => '')) === target;
  const holds = await waitFor(target, isUp, UP_MS).catch(() => false);
  console.error(`  ${what}: ${found || 'nothing'}`);
  return { what, found: found || 'nothing', target, holds };
}

async function reset(machine: Machine): Promise<void> {
  const bootId = (): Promise<string> => machine.ssh('cat /proc/sys/kernel/random/boot_id', 'root');
  const before = await bootId();
  machine.cutPower();
  await waitFor('another boot', async () => (await bootId().catch(() => before)) !== before, 2 * UP_MS);
}

export async function services(machine: Machine): Promise<Finding[]> {
  const findings: Finding[] = [];
  function said(what: string, text: string, wanted: RegExp): void {
    const found = wanted.exec(text)?.[0];
    console.error(`  ${what}: ${found ?? text}`);
    findings.push({
      what,
      target: wanted.source,
      found: found ?? text.slice(-200),
      holds: found !== undefined,
    });
  }
  const ship = async (device: string, app: string, version: number): Promise<string> =>
    (await (await passed(machine, device, app, version))().done).all;
  const apps = async (device: string): Promise<string> =>
    JSON.stringify((await machine.user.json(['device', 'apps', device, '--timeout', '3m'])).value);

  await machine.ssh('sudo install -D -m 600 .ssh/authorized_keys /root/.ssh/authorized_keys && sync');
  await machine.addDevice(ROOT_DEVICE, 'root');
  said('no lingering: the outcome', await ship(DEVICE, 'cam', 1), /sudo loginctl enable-linger sunrise/);
  await machine.ssh('sudo loginctl enable-linger sunrise && sync');
  await ship(DEVICE, 'cam', 2);
  said('with lingering: its supervisor', await apps(DEVICE), /"systemd-user"/);
  await ship(ROOT_DEVICE, 'arm', 1);
  said('as root: its supervisor', await apps(ROOT_DEVICE), /"systemd"/);

  await reset(machine);
  findings.push(await expectRunning(machine, 'after a reset', 'arm-v1 cam-v2'));

  const shipping = (await passed(machine, DEVICE, 'cam', 3, 60))();
  findings.push(await expectRunning(machine, 'in the middle of a shipment', 'arm-v1 cam-v3'));
  shipping.child.kill('SIGKILL');
  await reset(machine);
  findings.push(await expectRunning(machine, 'after a reset there', 'arm-v1 cam-v2'));

  await machine.ssh('systemctl kill --signal=KILL moss-app-arm', 'root');
  findings.push(await expectRunning(machine, 'after SIGKILL to a whole unit', 'arm-v1 cam-v2'));
  said('its restarts', await apps(ROOT_DEVICE), /"restarts":1/);

  await machine.user.moss(['device', 'remove', ROOT_DEVICE, '--purge', '--force']);
  await machine.user.moss(['device', 'stop', DEVICE, 'cam']);
  findings.push(await expectRunning(machine, 'after a purge and a stop', ''));
  said('units of root that are left', await machine.ssh('find /etc/systemd -name "moss-*" | wc -l'), /^0/);
  await machine.ssh('sudo loginctl disable-linger sunrise');
  return findings;
}
