// A build that git ignores is still what the board runs, so an attempt is put back with its build.
import { relative, sep } from 'node:path';
import { MossError } from '../../../shared/error.ts';
import { isInside } from '../../../shared/paths.ts';
import { fileIn, scanBuild } from '../../device/deploy/build.ts';
import { lastEntry } from '../../ledger/events.ts';
import type { Run } from '../../ledger/run.ts';
import { LARGEST_FILE, takeSnapshot } from '../../workspace/snapshot.ts';
import { saveSnapshot } from '../../workspace/stored-snapshots.ts';
import type { Terms } from '../terms.ts';

/** More than this is a data set, which is not worth a copy. */
const MOST_BYTES = 256 * 2 ** 20;

/** Names the deployed files in the run's first checkpoint. Later ones follow whatever that one holds. */
export async function followDeployed(run: Run, terms: Terms, signal: AbortSignal): Promise<void> {
  const { workspace } = terms.seals;
  const { deploy, hostBuild } = terms.goal.check ?? {};
  // What `hostBuild` makes is made again before each measurement.
  if (deploy === undefined || hostBuild !== undefined || lastEntry(run.entries, 'checkpoint')) return;
  try {
    const build = await scanBuild(deploy, { signal, workspace: run.workspace });
    const files = build.entries.filter(({ kind }) => kind === 'file');
    const bytes = files.reduce((sum, { size }) => sum + (size > LARGEST_FILE ? 0 : size), 0);
    if (bytes > MOST_BYTES) return;
    const named = files
      .map(({ path }) => fileIn(build, path))
      .filter((path) => isInside(path, workspace))
      .map((path) => relative(workspace, path).replaceAll(sep, '/'));
    const snapshot = saveSnapshot(workspace, await takeSnapshot(workspace, { named }));
    run.append({ type: 'checkpoint', snapshot, open: false });
  } catch (error) {
    // A measurement reports a build that cannot be read, and the conversation a workspace that is too large.
    if (!(error instanceof MossError)) throw error;
  }
}
