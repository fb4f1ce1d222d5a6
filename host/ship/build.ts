// The workspace's files, if they are the build that passed.
import { deployPaths } from '../../shared/check/deployed.ts';
import { Exit, MossError, refuse } from '../../shared/error.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { storedManifest } from '../check/evidence/manifests.ts';
import { type Build, listed, scanBuild } from '../device/deploy/build.ts';
import type { Shipment } from '../ledger/events/ship.ts';
import type { RunRecord } from '../ledger/record.ts';
import { commitOf } from '../workspace/commit.ts';
import { checkAgain } from './pass.ts';

export type Wanted = Pick<Shipment, 'source' | 'digest' | 'check'> &
  Pick<RunRecord, 'commit'> & {
    /** The goal's attempt that passed, where the user has since restored another. */
    attempt?: number;
  };

/** A sentence for each kind of difference. */
export function differences(passed: ManifestEntry[], now: ManifestEntry[]): string[] {
  const byPath = (entries: ManifestEntry[]): Map<string, ManifestEntry> =>
    new Map(entries.map((entry) => [entry.path, entry]));
  const [before, after] = [byPath(passed), byPath(now)];
  const kindOf = (path: string): string | undefined => {
    const [old, current] = [before.get(path), after.get(path)];
    if (!old || !current) return old ? 'Missing' : 'New';
    if (old.kind !== current.kind || old.content !== current.content) return 'Changed';
    return old.mode === current.mode ? undefined : 'Other permissions';
  };
  const paths = [...new Set([...before.keys(), ...after.keys()])];
  return ['Changed', 'New', 'Missing', 'Other permissions'].flatMap((kind) => {
    const found = paths.filter((path) => kindOf(path) === kind);
    return found.length > 0 ? `${kind}: ${listed(found)}.` : [];
  });
}

function wayBack({ source, commit, attempt, check }: Wanted, workspace: string, isAbsent: boolean): string {
  const build = check.hostBuild === undefined ? [] : [check.hostBuild];
  if (attempt !== undefined)
    return [`moss runs restore ${source} --attempt ${attempt}`, ...build].join(' && ');
  const now = commit && !commit.dirty ? commitOf(workspace, deployPaths(check)) : undefined;
  const steps = [
    ...(now?.dirty ? ['git stash -u'] : []),
    ...(commit && now && now.sha !== commit.sha ? [`git checkout ${commit.sha.slice(0, 12)}`] : []),
    // A checkout that only merged shards has built nothing yet.
    ...(now || isAbsent ? build : []),
  ];
  return steps.length > 0
    ? steps.join(' && ')
    : 'undo those changes by hand, since no commit holds that build.';
}

/**
 * `hostBuild` is not run again. What it made is what passed, and a second build need not give the same bytes.
 */
export async function requireBuild(workspace: string, wanted: Wanted, signal: AbortSignal): Promise<Build> {
  const { source, digest, check } = wanted;
  const next = (isAbsent = false): string =>
    `To ship these files: ${checkAgain(check)}\nFor the build that passed: ${wayBack(wanted, workspace, isAbsent)}`;
  const build = await scanBuild(check.deploy ?? [], { signal, workspace }).catch((error: unknown) => {
    if (!(error instanceof MossError) || error.exitCode !== Exit.usage) throw error;
    refuse(`The build that passed in run ${source} is not here. ${error.message}`, next(true));
  });
  if (build.digest === digest) return build;
  const passed = storedManifest(workspace, digest);
  const details = passed ? differences(passed, build.entries) : ['The list of its files is no longer kept.'];
  const headline = `The files are not the build that passed in run ${source}: their digest is ${build.digest.slice(0, 12)}, not ${digest.slice(0, 12)}.`;
  refuse([headline, ...details].join('\n  '), next());
}
