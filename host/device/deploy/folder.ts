// A check's lasting folder on a board.
import { shortHash } from '../../../shared/agent-folder.ts';
import { Releases } from '../../../shared/release-wire.ts';
import type { Board } from '../link/board.ts';
import { placeId } from './app-name.ts';
import type { Build } from './build.ts';
import { converse, type Sent, type UploadOptions } from './upload.ts';

export interface SyncedFolder extends Sent {
  /** On the board. */
  path: string;
  /** Every file there was found or made to match this, by its hash. */
  digest: string;
  /** Files and links that were written. */
  changed: number;
  /** Something there was dated after the board's present time, so the build starts clean. */
  hasFutureTime: boolean;
}

/**
 * Makes a folder on the board match the build, and keeps what was built in it unless `clean` is set. `build`
 * and `run` stand for the check's commands and their settings. `key` is any text that tells this workspace and check from others. Hold the board's measurement lock meanwhile, so
 * that nothing changes under a running check. After a LinkError it is safe to call again.
 */
export async function syncFolder(
  board: Board,
  key: string,
  build: Build,
  options: UploadOptions & { clean?: boolean; build?: string; run?: string } = {},
): Promise<SyncedFolder> {
  const commands = { build: shortHash(options.build ?? ''), run: shortHash(options.run ?? '') };
  const target = { key: placeId(key), clean: options.clean, ...commands };
  const { outcome, ...sent } = await converse(board, Releases.SyncFolder, target, build, options);
  if (!outcome.synced) throw new Error(`${board.id} did not say that the folder is ready.`);
  return { ...outcome.synced, ...sent, digest: build.digest };
}
