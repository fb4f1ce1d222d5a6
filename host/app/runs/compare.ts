// Two runs side by side, and which two are meant where the user names one or none.
import { refuse } from '../../../shared/error.ts';
import { lastEntry } from '../../ledger/events.ts';
import { findRun, type StoredRun, storedRuns } from '../../ledger/store.ts';
import { type Comparison, compareReports } from '../../report/compare.ts';
import { reportOf } from '../../report/stored.ts';
import { ownRounds } from '../../report/trend/trend.ts';

const NEXT = 'Name both: moss runs compare A B';

const checkOf = (run: StoredRun): string | undefined => ownRounds(run).at(-1)?.check.name;
const boardsOf = (run: StoredRun): string[] => ownRounds(run).at(-1)?.devices ?? [];

/** A damaged run is an error: it may be the very one that is wanted. */
function newest(workspace: string, fits: (run: StoredRun) => boolean): StoredRun | undefined {
  const runs = storedRuns(workspace, {}, (error) => {
    throw error;
  });
  for (const run of runs) if (fits(run)) return run;
  return undefined;
}

/** The same check on one of the same boards; failing that, on any. */
function newestLike(
  workspace: string,
  like: StoredRun,
  fits: (run: StoredRun) => boolean,
): StoredRun | undefined {
  const isSameCheck = (run: StoredRun): boolean => checkOf(run) === checkOf(like) && fits(run);
  const sharesBoard = (run: StoredRun): boolean =>
    boardsOf(run).some((board) => boardsOf(like).includes(board));
  return newest(workspace, (run) => isSameCheck(run) && sharesBoard(run)) ?? newest(workspace, isSameCheck);
}

/** B is never passed over for having measured nothing: an older run in its place could hide a regression. */
function pairOf(workspace: string, a: string | undefined, b: string | undefined): [StoredRun, StoredRun] {
  if (a !== undefined) {
    const before = findRun(workspace, a);
    if (b !== undefined) return [before, findRun(workspace, b)];
    const name =
      checkOf(before) ?? refuse(`Run ${before.id} holds no measurement of one build to compare.`, NEXT);
    const after = newestLike(workspace, before, ({ id }) => id > before.id);
    return [before, after ?? refuse(`The check "${name}" has no run after ${before.id}.`, NEXT)];
  }
  const after =
    b === undefined ? newest(workspace, (run) => checkOf(run) !== undefined) : findRun(workspace, b);
  if (!after || checkOf(after) === undefined)
    refuse('There is no run of a check to compare.', 'moss check FILE');
  const isEarlier = ({ id, entries }: StoredRun): boolean =>
    id < after.id && lastEntry(entries, 'measurement_judged') !== undefined;
  const before = newestLike(workspace, after, isEarlier);
  return [
    before ?? refuse(`The check "${checkOf(after)}" has no measured run before ${after.id}.`, NEXT),
    after,
  ];
}

/** Each metric's change from run `a` to run `b`. One that is worse by more than `threshold` percent has regressed. */
export async function compareRuns(input: {
  workspace: string;
  a?: string;
  b?: string;
  threshold?: number;
}): Promise<Comparison> {
  const { workspace, threshold } = input;
  const [a, b] = pairOf(workspace, input.a, input.b);
  if (a.id === b.id && threshold !== undefined)
    refuse(`A and B are both run ${a.id}, so nothing could regress.`, 'moss runs');
  return compareReports(await reportOf(a), await reportOf(b), threshold);
}
