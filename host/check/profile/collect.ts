// Fetching a board's profile. The verdict is settled by then, and nothing that goes wrong here touches it.
import { messageOf } from '../../../shared/error.ts';
import { codec } from '../../../shared/wire.ts';
import { readCapture } from '../../device/jobs/jobs.ts';
import { LinkError } from '../../device/link/transport.ts';
import type { ProfileSummary } from '../../ledger/events/check.ts';
import { rulesOf } from '../definition/check.ts';
import type { Measurement } from '../evidence/evidence.ts';
import type { EvidenceFolder } from '../evidence/folder.ts';
import { watchedInterval } from '../judge/early.ts';
import type { Judgement } from '../judge/judge.ts';
import type { BoardRound } from '../measure/start.ts';
import { summarise } from './profile.ts';
import { pathsOf, type Profile } from './stacks.ts';

interface Judged {
  measurement: Measurement;
  judgement: Judgement;
  /** Absent if the board kept no profile, and then one of its notes says why. */
  file: { name: string; sha256: string } | undefined;
  folder: EvidenceFolder;
}

/** Nothing unless the round asks for a profile. */
export async function collectProfile(
  { run, round, board, live, redial }: BoardRound,
  { measurement, judgement, file, folder }: Judged,
): Promise<ProfileSummary | undefined> {
  if (!round.profile) return undefined;
  if (!file) return { functions: [], notes: ['The board gave no profile.'] };
  live.show('collecting', 'the profile');
  try {
    const pieces: Buffer[] = [];
    await readCapture(board, measurement.job, file, { ...redial, onData: (data) => void pieces.push(data) });
    const profile = codec<never, Profile>('Profile').decode(Buffer.concat(pieces));
    const interval = judgement.interval && watchedInterval(rulesOf(measurement.check), judgement.interval);
    const when = { ...judgement, interval, endMs: measurement.ending.atMs };
    const { summary, folded } = summarise(board.id, profile, when, pathsOf(round.check, run.workspace));
    folder.keepProfile(folded);
    return summary;
  } catch (error) {
    // A resumed check collects the verdict and the profile together.
    if (error instanceof LinkError || redial.signal?.aborted) throw error;
    return { functions: [], notes: [`The profile was not kept: ${messageOf(error)}`] };
  }
}
