import { Exit, messageOf, MossError } from '../../shared/error.ts';
import { resumeCommand } from './fold.ts';
import type { Outcome, RunRecord, Verdict } from './record.ts';

const BY_VERDICT = {
  pass: { status: 'completed', exitCode: Exit.ok },
  fail: { status: 'verify_failed', exitCode: Exit.failed },
  inconclusive: { status: 'unverified', exitCode: Exit.unproven },
} as const;

export function judged(verdict: Verdict, reason: string, next?: string): Outcome {
  return { ...BY_VERDICT[verdict], verdict, reason, next };
}

/** Thrown where something that the user set up, such as a hook, will not let the work go on. */
export class Blocked extends MossError {
  constructor(reason: string) {
    super(Exit.unproven, reason);
  }
}

/** How a run ends when its work threw: paused if the user asked for that, and otherwise cut short. */
export function cutShort(record: RunRecord, error: unknown, signal: AbortSignal): Outcome {
  const next = resumeCommand(record);
  if (signal.aborted) {
    return { status: 'interrupted', verdict: null, exitCode: Exit.interrupted, reason: 'Interrupted.', next };
  }
  const known = error instanceof MossError ? error : undefined;
  return {
    status: error instanceof Blocked ? 'blocked' : 'incomplete',
    verdict: null,
    exitCode: known?.exitCode ?? Exit.unproven,
    reason: messageOf(error),
    next: known?.next ?? next,
  };
}
