// The runs that completion offers.
import { harmless } from '../../../shared/text.ts';
import { GOAL_RUNS } from '../../goal/resumable.ts';
import type { RunFilter } from '../../ledger/store.ts';
import type { Candidate } from '../settings/choices.ts';
import { listRuns } from './list.ts';

const MOST_OFFERED = 30;
const TITLE_CHARACTERS = 60;

const FILTERS = {
  any: {},
  chats: { kind: ['chat'] },
  goals: GOAL_RUNS,
  resumable: { kind: ['chat', ...(GOAL_RUNS.kind ?? [])] },
  running: { status: ['running'] },
} satisfies Record<string, RunFilter>;

export type RunChoice = keyof typeof FILTERS;

/** Newest first. */
export function recentRuns(workspace: string, which: RunChoice): Candidate[] {
  return listRuns({ workspace, ...FILTERS[which], limit: MOST_OFFERED }).map(({ runId, goal }) => ({
    word: runId,
    description: Array.from(harmless(goal).replaceAll(/\s+/g, ' ')).slice(0, TITLE_CHARACTERS).join(''),
  }));
}
