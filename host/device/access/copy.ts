// The host's end of a copy. After a lost link it starts again, and the receiver says what it has.
import { once } from 'node:events';
import { hostname } from 'node:os';
import { isAbsolute, resolve, sep } from 'node:path';
import { ChannelLost, COPY_CHANNEL, CopyChannel } from '../../../shared/copy/channel.ts';
import { receiveCopy } from '../../../shared/copy/receive.ts';
import { sendCopy } from '../../../shared/copy/send.ts';
import type { Outcome, Side } from '../../../shared/copy/side.ts';
import { redialling, type RedialOptions } from '../jobs/redial.ts';
import type { Board } from '../link/board.ts';
import { LinkError } from '../link/transport.ts';
import { expandHome } from '../ssh/config.ts';
import type { CopyPaths } from './copy-paths.ts';

export interface CopyResult extends Outcome {
  /** Over the link, both ways, after compression. */
  travelledBytes: number;
}

const MOST_FRUITLESS = 5;

function locate(typed: string): string {
  const path = expandHome(typed);
  if (isAbsolute(path)) return path;
  // resolve() knows each drive's own folder. Elsewhere it would get `link/..` wrong.
  if (process.platform === 'win32') return resolve(path) + (/[/\\]$/.test(path) ? sep : '');
  return `${process.cwd()}/${path}`;
}

export async function copyFiles(
  board: Board,
  { toBoard, sources, destination }: CopyPaths,
  { onProgress, ...options }: RedialOptions & Pick<Side, 'onProgress'>,
): Promise<CopyResult> {
  const { signal } = options;
  const origins = sources.map(({ path }) => (toBoard ? resolve(locate(path)) : path.replace(/\/+$/, '')));
  const key = JSON.stringify([toBoard ? hostname() : board.id, origins]);
  const request = { toBoard, sources, destination, key };
  let travelledBytes = 0;
  let furthestBytes = 0;
  let fruitless = 0;

  function onPosition(doneBytes: number, totalBytes: number): void {
    if (doneBytes > furthestBytes) [furthestBytes, fruitless] = [doneBytes, 0];
    onProgress?.(doneBytes, totalBytes);
  }

  async function attempt(reached: () => void): Promise<Outcome> {
    const stream = await board.raw(COPY_CHANNEL, { signal });
    const channel = new CopyChannel(stream);
    const stop = (): void => void stream.destroy();
    signal?.addEventListener('abort', stop);
    // A board that answers and then breaks off, again and again, must not be dialled for ever.
    if (++fruitless <= MOST_FRUITLESS) stream.once('data', reached);
    try {
      signal?.throwIfAborted();
      await channel.flush({ request });
      const outcome = await (toBoard ? sendCopy : receiveCopy)(channel, request, {
        isBoard: false,
        locate,
        onProgress: onPosition,
      });
      // The board hangs up once it has tidied.
      if (toBoard && !channel.ended.aborted) await once(channel.ended, 'abort');
      return outcome;
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof ChannelLost)) throw error;
      throw new LinkError(`The link to ${board.id} was lost.`);
    } finally {
      travelledBytes += channel.travelled;
      signal?.removeEventListener('abort', stop);
      stop();
    }
  }

  try {
    return { ...(await redialling(attempt, options)), travelledBytes };
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    throw new LinkError(error.message, {
      next: 'Run the same command again when the board is back. It goes on where it stopped.',
      cause: error,
    });
  }
}
