// Copies files and folders between this machine and a board. No permission rule applies: a person gave the paths.
import { parseCopyPaths } from '../../device/access/copy-paths.ts';
import { copyFiles, type CopyResult } from '../../device/access/copy.ts';
import { warnIfReserved } from '../../device/sharing/standing.ts';
import { type DeviceContext, watchOptions, withBoard } from './board.ts';

export interface CopyInput {
  /** Either these or the destination are written `ID:PATH`. */
  sources: string[];
  destination: string;
}

export type CopyReport = CopyResult & { device: string; toBoard: boolean };

export function copy({ sources, destination }: CopyInput, context: DeviceContext): Promise<CopyReport> {
  const paths = parseCopyPaths(sources, destination);
  const { toBoard } = paths;
  return withBoard(paths.device, context, async (board) => {
    if (toBoard) await warnIfReserved(board, context);
    const what = `Copying ${toBoard ? 'to' : 'from'} ${board.id}`;
    const result = await copyFiles(board, paths, {
      ...watchOptions(board, context, 'What has arrived is kept'),
      onProgress: (doneBytes, totalBytes) =>
        context.onProgress?.({ kind: 'transfer', what, doneBytes, totalBytes }),
    });
    return { device: board.id, toBoard, ...result };
  });
}
