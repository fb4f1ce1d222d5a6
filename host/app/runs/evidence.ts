// What runs measured and left behind.
import { Exit, MossError } from '../../../shared/error.ts';
import { findRun, storedRuns } from '../../ledger/store.ts';
import { artifactsOf } from '../../report/artifacts.ts';
import { type Comparison, compareReports } from '../../report/compare.ts';
import { reportOf } from '../../report/stored.ts';

/** Each metric's change from run `a` to run `b`. One that is worse by more than `threshold` percent has regressed. */
export async function compareRuns(input: {
  workspace: string;
  a: string;
  b: string;
  threshold?: number;
}): Promise<Comparison> {
  const { workspace, threshold } = input;
  const [a, b] = [findRun(workspace, input.a), findRun(workspace, input.b)];
  if (a.id === b.id && threshold !== undefined) {
    throw new MossError(Exit.usage, `A and B are both run ${a.id}, so nothing could regress.`, {
      next: 'moss runs',
    });
  }
  return compareReports(await reportOf(a), await reportOf(b), threshold);
}

/** The files that one run left, or with `all` those of every run and its children. */
export function listArtifacts({
  workspace,
  id,
  all,
}: {
  workspace: string;
  id?: string;
  all?: boolean;
}): ReturnType<typeof artifactsOf> {
  const runs = all ? storedRuns(workspace, { children: true }) : [findRun(workspace, id)];
  return Array.from(runs, artifactsOf).flat();
}
