// Starting up, and running a command on one board or on twenty.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { newUser, ROOT } from '../../test/support/moss.ts';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { moss, type Lab } from './lab.ts';
import { elapsed, inTurns, run, timed, type Comparison, type Place } from './timing.ts';
import { storeRuns } from './stored-runs.ts';

const AGENTS = 20;
const FACTS = 'uname -a; cat /etc/os-release /proc/cpuinfo /proc/meminfo /proc/uptime; df';

export async function startUp(): Promise<Comparison[]> {
  const user = newUser();
  storeRuns(user.workspace, 100);
  const bare = (): Promise<number> => timed(user, [process.execPath, '-e', '0']);
  const beside = async (work: string, target: number): Promise<Comparison> => ({
    work: `moss ${work}`,
    peerName: 'node -e 0',
    unit: 'ms',
    target,
    ...(await inTurns(21, () => timed(user, moss(work)), bare)),
  });
  return [await beside('--version', 3), await beside('runs', 3.2)];
}

/** The warm-up round leaves the link held, as a user's first command does. */
export async function execAfresh({ visitor, sshConfig }: Lab): Promise<Comparison[]> {
  const user = visitor();
  const times = await inTurns(
    21,
    () => timed(user, moss('device', 'exec', 'board', '--', 'true')),
    () => timed(user, ['ssh', '-F', sshConfig, 'board', 'true']),
  );
  await run(user, moss('device', 'links', '--close'));
  return [{ work: 'device exec, whole process', peerName: 'fresh ssh', unit: 'ms', target: 0.4, ...times }];
}

export async function execOnOpenLink({ visitor, sshConfig }: Lab): Promise<Comparison[]> {
  const user = visitor();
  Object.assign(process.env, user.env);
  const sdk: typeof import('../../host/index.ts') = await import(
    pathToFileURL(join(ROOT, 'dist/index.js')).href
  );
  const ssh = ['ssh', '-F', sshConfig, '-S', join(scratch(), 'master')];
  const device = await sdk.openDevice('board');
  await run(user, [...ssh, '-M', '-o', 'ControlPersist=60', 'board', 'true']);
  async function exec(): Promise<void> {
    if ((await device.exec('true')).exitCode !== 0) throw new Error('The command failed.');
  }
  // Timed by the shell, so that ssh does not pay for a fork of this large process.
  const script = `start=$EPOCHREALTIME; "$@"; echo $(( \${EPOCHREALTIME/./} - \${start/./} ))`;
  const peer = async (): Promise<number> =>
    Number(await run(user, ['bash', '-ec', script, '-', ...ssh, 'board', 'true'])) / 1000;
  try {
    const times = await inTurns(101, () => elapsed(exec), peer);
    return [
      { work: 'exec on an open link', peerName: 'ssh, ControlMaster', unit: 'ms', target: 1, ...times },
    ];
  } finally {
    await device.close();
    await run(user, [...ssh, '-O', 'exit', 'board']);
  }
}

/** Each device has a login of its own. Past twenty they share agents, which one machine could not all hold. */
export function fleetOf({ board }: Lab, size: number): Place {
  const user = newUser();
  const ids = Array.from({ length: size }, (_, index) => `b${index}`);
  for (const [index, id] of ids.entries())
    board.addTo(user, id, { port: board.directPort, agentDir: join(board.home, `agent-${index % AGENTS}`) });
  writeFiles(user.workspace, { hosts: `${ids.join('\n')}\n` });
  return user;
}

export const FLEET_INFO = moss('device', 'fleet', 'info', '--timeout', '2m');

export async function fleetInfo(lab: Lab): Promise<Comparison[]> {
  const user = fleetOf(lab, AGENTS);
  // ansible at its quickest: all boards at once, one login each, and no search for Python.
  const env = {
    ...user.env,
    ANSIBLE_SSH_ARGS: `-F ${lab.sshConfig}`,
    ANSIBLE_PIPELINING: '1',
    ANSIBLE_PYTHON_INTERPRETER: '/usr/bin/python3',
    ANSIBLE_HOME: scratch(),
    ANSIBLE_REMOTE_TMP: scratch(),
  };
  const beside = async (peerName: string, target: number, command: string[]): Promise<Comparison> => ({
    work: 'fleet info, 20 boards',
    peerName,
    unit: 'ms',
    target,
    ...(await inTurns(
      5,
      () => timed(user, FLEET_INFO),
      () => timed({ ...user, env }, command),
    )),
  });
  return [
    await beside('ansible -m setup', 0.25, ['ansible', 'all', '-i', 'hosts', '-f', '20', '-m', 'setup']),
    await beside('parallel-ssh', 0.75, [
      'parallel-ssh',
      '-h',
      'hosts',
      '-i',
      '-x',
      `-F ${lab.sshConfig}`,
      FACTS,
    ]),
  ];
}
