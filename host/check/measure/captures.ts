// The files that a job kept, from the board into its evidence.
import { messageOf } from '../../../shared/error.ts';
import { readCapture } from '../../device/jobs/jobs.ts';
import { LinkError } from '../../device/link/transport.ts';
import type { EvidenceFolder } from '../evidence/folder.ts';
import type { Recording } from './recording.ts';
import type { BoardRound } from './start.ts';

/** A file that cannot be saved is named in the notes. */
export async function fetchCaptures(
  boardRound: BoardRound,
  job: string,
  recording: Recording,
  folder: EvidenceFolder,
): Promise<void> {
  const { board, live, redial } = boardRound;
  for (const captured of recording.captured) {
    live.show('collecting', captured.name);
    try {
      await folder.capture(captured.name, (onData) =>
        readCapture(board, job, captured, { ...redial, onData }),
      );
    } catch (error) {
      if (error instanceof LinkError || redial.signal?.aborted) throw error;
      recording.notes.push(`${captured.name} was not kept: ${messageOf(error)}`);
    }
  }
}
