// The boards that one conversation has open, and what it left running on them.
import * as z from 'zod';
import type { ToolContext } from '../../conversation/tool.ts';
import type { Board } from '../../device/link/board.ts';
import { resolveBoardPath } from '../../device/fleet/files.ts';
import { stopJob } from '../../device/jobs/jobs.ts';
import { openDevice } from '../../device/link/open.ts';
import { selectDevices } from '../../device/registry/select.ts';
import { awaitAdmission } from '../../device/sharing/standing.ts';

export const deviceName = z.string().optional();

export interface OpenBoard {
  board: Board;
  /** The login's home, with links followed. */
  home: string;
  /** Jobs that this conversation started, and whether each may outlive it. */
  jobs: Map<string, { keep: boolean }>;
}

async function connect(id: string, { run, signal }: ToolContext): Promise<OpenBoard> {
  const board = await openDevice(id, {
    signal,
    onProgress(progress) {
      if (progress.kind === 'notice') run.append({ type: 'notice', text: progress.text });
      else
        run.announce({
          type: 'progress',
          text: `${id}: ${progress.kind === 'stage' ? progress.detail : progress.what}`,
        });
    },
  });
  try {
    return { board, home: await resolveBoardPath(board, '~', { signal }), jobs: new Map() };
  } catch (error) {
    await board.close();
    throw error;
  }
}

async function leave({ board, jobs }: OpenBoard): Promise<void> {
  const own = [...jobs].filter(([, { keep }]) => !keep);
  // Where the board is out of reach, a job ends by its own time-out.
  await Promise.allSettled(own.map(([id]) => stopJob(board, id)));
  await board.close();
}

export class Boards {
  readonly #preferred: string | undefined;
  readonly #open = new Map<string, Promise<OpenBoard>>();

  constructor(preferred: string | undefined) {
    this.#preferred = preferred;
  }

  /** Without a name, the run's own device, or else the only one. Models often send '' for none. */
  async open(name: string | undefined, context: ToolContext): Promise<OpenBoard> {
    const [id = ''] = await selectDevices({ device: name || undefined }, { preferred: this.#preferred });
    const opening =
      this.#open.get(id) ??
      connect(id, context).catch((error: unknown) => {
        this.#open.delete(id);
        throw error;
      });
    this.#open.set(id, opening);
    return opening;
  }

  /** For a call that may change something there. It waits for the end of somebody else's reservation. */
  async openToChange(name: string | undefined, context: ToolContext): Promise<OpenBoard> {
    const open = await this.open(name, context);
    const warn = (text: string): void => context.run.append({ type: 'notice', text });
    await awaitAdmission(open.board, { signal: context.signal, warn });
    return open;
  }

  async close(): Promise<void> {
    const opening = [...this.#open.values()];
    this.#open.clear();
    await Promise.allSettled(opening.map(async (board) => leave(await board)));
  }
}
