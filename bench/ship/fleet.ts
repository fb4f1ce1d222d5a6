// A user, an app and some boards, each of them a real sshd with a home and an agent of its own.
import { createHash } from 'node:crypto';
import { newUser } from '../../test/support/moss.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { newKey, startSshd } from '../../test/support/sshd.ts';
import { GATE_SCRIPT } from '../faults/gate.ts';
import { moss } from '../speed/lab.ts';
import { run } from '../speed/timing.ts';

export const INTERVAL_MS = 1000;
export const MODEL_BYTES = 400_000;

export type Board = Awaited<ReturnType<typeof startSshd>> & { id: string };

export interface Fleet {
  user: ReturnType<typeof newUser>;
  boards: Board[];
  stop(): Promise<unknown>;
}

/** It is slow on a board whose file `slow` names its version. Its process is called after that version. */
const serviceOf = (version: string): string => `${GATE_SCRIPT}
[ "$1" ] || exec -a service-${version} bash serve.sh named
held start
latency=5
[ -e "$HOME/slow" ] && [ "$(< "$HOME/slow")" = ${version} ] && latency=50
for ((n = 1; ; n++)); do
  echo "MOSS frame latency=$latency"
  ((n == 3)) && at measure
  nap 0.1
done
`;

export async function startFleet(size: number, keys: object = {}): Promise<Fleet> {
  const check = { name: 'cam', deploy: 'app', run: 'bash serve.sh', expect: ['latency.max < 10ms'], ...keys };
  const user = newUser({ 'cam.json': JSON.stringify({ ...check, duration: `${INTERVAL_MS}ms` }) });
  const shared = { key: newKey(), hostKey: newKey(), config: ['Subsystem sftp internal-sftp'] };
  const boards: Board[] = [];
  while (boards.length < size) boards.push({ ...(await startSshd(shared)), id: `b${boards.length + 1}` });
  for (const board of boards) board.addTo(user, board.id);
  const stop = (): Promise<unknown> => Promise.all(boards.map((board) => board.stop()));
  // sshd writes its title over its environment, so it cannot be found by its home.
  process.once('exit', () => void stop());
  await run(user, moss('device', 'exec', '--all', '--concurrency', '4', '--', 'true'));
  return { user, boards, stop };
}

/** Writes a version of the app, with a model that shares nothing with the last, and has it pass on this machine. */
export async function passVersion({ user }: Fleet, version: string): Promise<void> {
  writeFiles(user.workspace, {
    'app/serve.sh': serviceOf(version),
    'app/build.sh': `${GATE_SCRIPT}\nheld build\n`,
    'app/model.bin': createHash('shake256', { outputLength: MODEL_BYTES }).update(version).digest(),
  });
  await run(user, moss('check', 'cam.json', '--device', 'local'));
}
