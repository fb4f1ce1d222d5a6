// Declares what a device tool will do, with the scripts and links that policy cannot look up for itself.
import { posix } from 'node:path';
import { AGENT_FOLDER } from '../../../shared/agent-folder.ts';
import { type Deploy, hostPathOf } from '../../../shared/check/deployed.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { Disk } from '../../../shared/probe-wire.ts';
import { resolveBoardPath } from '../../device/fleet/files.ts';
import { boardPath } from '../../policy/device.ts';
import type { Effect } from '../../policy/effect.ts';
import { BOARD_HOME } from '../../policy/shell/step.ts';
import type { OpenBoard } from './boards.ts';
import { gatherScripts, LARGEST_SCRIPT_BYTES, readHostScript, type ReadScript } from '../shell/scripts.ts';

type ExecEffect = Extract<Effect, { kind: 'device_exec' }>;

/** Stands for the board folder that files are deployed to, whose name is only chosen later. */
export const DEPLOYED = `${BOARD_HOME}/${AGENT_FOLDER}/apps/new`;

/** Reads the files that are about to be deployed, where they are now. */
export function readDeployed(deploy: Deploy): ReadScript {
  return async (path) => {
    const file = path.startsWith(`${DEPLOYED}/`) && hostPathOf(deploy, posix.relative(DEPLOYED, path));
    return file ? readHostScript(file) : undefined;
  };
}

function readOnBoard({ board }: OpenBoard, signal: AbortSignal): ReadScript {
  return async (path) => {
    try {
      return (await board.call(Disk.Read, { path, maxBytes: LARGEST_SCRIPT_BYTES }, { signal })).data;
    } catch (error) {
      // Only a missing or forbidden file is passed over. A lost link must not let a script go unread.
      if (error instanceof MossError && error.exitCode === Exit.failed) return undefined;
      throw error;
    }
  };
}

/** With `deploy`, the command starts in a fresh copy of that host folder or file. */
export async function commandEffect(
  open: OpenBoard,
  command: string,
  options: { signal: AbortSignal; cwd?: string | undefined; deploy?: Deploy | undefined },
): Promise<ExecEffect> {
  const { board, home } = open;
  const { signal, deploy } = options;
  const cwd = deploy === undefined ? boardPath(options.cwd ?? '.', home) : DEPLOYED;
  const read: ReadScript = (path) =>
    (deploy !== undefined && path.startsWith(DEPLOYED) ? readDeployed(deploy) : readOnBoard(open, signal))(
      path,
    );
  const scripts = await gatherScripts(command, { cwd, home }, read);
  return { kind: 'device_exec', device: board.id, command, home, cwd, scripts };
}

/** Both the path as given and where its links lead, since either may be the dangerous one. */
export async function fileEffects(
  { board, home }: OpenBoard,
  kind: 'device_read' | 'device_write',
  path: string,
  signal: AbortSignal,
): Promise<Effect[]> {
  const paths = new Set([boardPath(path, home), await resolveBoardPath(board, path, { signal })]);
  return [...paths].map((each) => ({ kind, device: board.id, path: each, home }));
}

/** Sending a host folder or file reads it here, and writes among the agent's releases there. */
export function deployEffects({ board, home }: OpenBoard, source: string): Effect[] {
  return [
    { kind: 'read', path: source },
    { kind: 'device_write', device: board.id, path: `~/${AGENT_FOLDER}/apps`, home },
  ];
}
