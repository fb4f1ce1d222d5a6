// A scratch user, workspace and board, on which a benchmark runs the built binary.
import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { shellWord } from '../shared/text.ts';
import { MOSS, newUser } from '../test/support/moss.ts';
import { kill, processesWithHomeIn } from '../test/support/processes.ts';
import type { Files } from '../test/support/scratch.ts';
import { startSshd } from '../test/support/sshd.ts';

export interface Stage extends ReturnType<typeof newUser> {
  /** Runs a command in the workspace, with no guard of any kind. `moss` is the built binary. */
  sh: (command: string) => Promise<{ hasPassed: boolean; output: string }>;
}

interface Setting {
  files: Files;
  /** Registers an sshd on loopback as the only device. */
  hasBoard?: boolean;
  variables?: NodeJS.ProcessEnv;
}

const COMMAND_TIMEOUT_MS = 180_000;

/** Whatever `act` leaves running is ended. */
export async function onStage<T>(
  { files, hasBoard, variables }: Setting,
  act: (stage: Stage) => Promise<T>,
): Promise<T> {
  const user = newUser(files, { npm_config_update_notifier: 'false', ...variables });
  const board = hasBoard ? await startSshd() : undefined;
  board?.addTo(user);

  async function sh(command: string): ReturnType<Stage['sh']> {
    const moss = `moss() { ${shellWord(process.execPath)} ${shellWord(MOSS)} "$@"; }`;
    const child = spawn('bash', ['-c', `exec 2>&1; ${moss}\n${command}`], {
      cwd: user.workspace,
      env: user.env,
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: COMMAND_TIMEOUT_MS,
    });
    const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return { hasPassed: code === 0, output };
  }

  try {
    return await act({ ...user, sh });
  } finally {
    await board?.stop();
    for (const pid of processesWithHomeIn(user.home)) kill(pid);
  }
}

/** Results in the order of the items, with at most `jobs` under way. */
export async function mapAtMost<T, R>(jobs: number, items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  async function worker(): Promise<void> {
    for (const [index, item] of queue) results[index] = await work(item);
  }
  await Promise.all(Array.from({ length: jobs }, worker));
  return results;
}
