// The events that every kind of run shares.
import type { Usage } from '../../../shared/message.ts';
import type { Commit } from '../../workspace/commit.ts';
import type { Authority, CriterionResult, Gate, Outcome, RunKind, Verdict } from '../record.ts';
import type { StoredFile } from './check.ts';

export interface RunStart {
  kind: RunKind;
  /** The intent, the first prompt, or the check's name. */
  goal: string;
  model?: string;
  acceptanceCommand?: string;
  authority?: Authority;
  parentId?: string;
  commit?: Commit;
}

export type RunEvent =
  | ({ type: 'run_started'; format: number } & RunStart)
  | { type: 'run_resumed' }
  /** One judgement of the work. A check has one; a goal has one for each time the model stops, with a digest of the workspace. */
  | {
      type: 'attempt_judged';
      verdict: Verdict;
      criteria: CriterionResult[];
      reason: string;
      build?: string;
      /** It judges the best attempt once more, and is no new one. */
      isConfirmation?: boolean;
    }
  | ({ type: 'gate' } & Gate)
  /** Tokens spent outside a turn: by a compaction, or by the child run named. */
  | { type: 'spent'; usage: Usage; childId?: string }
  | { type: 'notice'; text: string }
  /** `files` lists the files in the run's folder whose hash no earlier event holds. */
  | ({ type: 'run_ended'; files?: StoredFile[] } & Outcome);

export type RunLiveEvent =
  /** What the run is waiting for, in a few words. */
  | { type: 'progress'; text: string }
  /** The last lines of a command that still runs, in place of those before. None once it has ended. */
  | { type: 'output'; lines: string[]; callId?: string }
  /** What a lane or another child run is doing, and its command's last line. `doing` is empty once it has stopped. */
  | { type: 'child_activity'; childId: string; name: string; doing: string; printed?: string };
