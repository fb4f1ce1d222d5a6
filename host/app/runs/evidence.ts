// What runs left behind.
import { findRun, storedRuns } from '../../ledger/store.ts';
import { artifactsOf } from '../../report/artifacts.ts';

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
