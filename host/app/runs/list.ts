// Listing the runs that a workspace has stored. It reads no evidence, so that it starts quickly.
import { GOAL_RUNS } from '../../goal/resumable.ts';
import { listRecords } from '../../ledger/listing.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { RunFilter } from '../../ledger/store.ts';
import type { Context } from '../context.ts';

export { RUN_KINDS, RUN_STATUSES } from '../../ledger/record.ts';

export interface RunQuery extends RunFilter {
  workspace: string;
  /** Only goals, loops, workflows and checks, unless `kind` names others. */
  tasksOnly?: boolean;
}

export function filterOf({ tasksOnly, ...filter }: RunQuery): RunFilter {
  return { ...filter, kind: filter.kind ?? (tasksOnly ? GOAL_RUNS.kind : undefined) };
}

/** Newest first. A damaged run is a warning, and hides no other. */
export function listRuns(query: RunQuery, { warn }: Pick<Context, 'warn'> = {}): RunRecord[] {
  return listRecords(query.workspace, filterOf(query), (error) => warn?.(error.message));
}
