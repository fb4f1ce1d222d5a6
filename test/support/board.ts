import { join } from 'node:path';
import { Board } from '../../host/device/board.ts';
import { execJob } from '../../host/device/job-exec.ts';
import { localTransport } from '../../host/device/local.ts';
import { homeEnvironment } from './moss.ts';
import { scratch } from './scratch.ts';

/**
 * The built agent as a board with a home of its own. It starts at the first call; close the board in an
 * `after`. Give the `home` of another to reach the same agent, or of a `newUser()` to reach their `local`.
 */
export function localBoard({ home = scratch(), env: variables = {}, ...options }: any = {}) {
  const folder: string = options.folder ?? join(home, '.moss-agent');
  const env = { ...homeEnvironment(home), ...variables };
  const transport = localTransport({ folder, env, agent: options.agent });
  const board = new Board('local', options.wrap?.(transport) ?? transport, options);
  return Object.assign(board, { home: home as string, folder, env });
}

/** Runs a command on a board, and gives how it ended with what it printed. */
export async function run(board, command, spec = {}, options = {}) {
  const printed: Record<string, Buffer[]> = { stdout: [], stderr: [] };
  const onEvents = (events) => {
    for (const { type, isStderr, data } of events) {
      if (type === 'output') printed[isStderr ? 'stderr' : 'stdout'].push(data);
    }
  };
  const end = await execJob(board, { command, ...spec }, { onEvents, ...options });
  return {
    ...end,
    stdout: Buffer.concat(printed.stdout).toString(),
    stderr: Buffer.concat(printed.stderr).toString(),
  };
}
