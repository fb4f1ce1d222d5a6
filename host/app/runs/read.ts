// Finding the runs that a workspace has stored. None of this needs a model or a board.
import { Exit, MossError } from '../../../shared/error.ts';
import { withFigures } from '../../check/evidence/figures.ts';
import { type StoredRun, findRun, storedRuns } from '../../ledger/store.ts';
import { filterOf, type RunQuery } from './list.ts';

/** `id` may be the start or end of an id. Without it, or as `latest`, it is the newest run that the query finds. */
export function readRun({ id, ...query }: RunQuery & { id?: string }): StoredRun {
  return withFigures(findRun(query.workspace, id, filterOf(query)));
}

/** The runs that `ids` name, or else all that the query finds. With neither, and no `all`, it is the latest. */
export function chooseRuns(
  { ids, all, workspace, ...filter }: RunQuery & { ids: string[]; all?: boolean },
  onUnreadable?: (error: MossError) => void,
): StoredRun[] {
  if (!all && Object.values(filter).every((value) => value === undefined)) {
    const runs = (ids.length > 0 ? ids : ['latest']).map((id) => findRun(workspace, id));
    return [...new Map(runs.map((run) => [run.id, run])).values()];
  }
  if (ids.length > 0) throw new MossError(Exit.usage, 'Name runs or give filters, but not both.');
  const runs = [...storedRuns(workspace, filter, onUnreadable)];
  if (runs.length === 0) throw new MossError(Exit.usage, 'No run matches.', { next: 'moss runs' });
  return runs;
}
