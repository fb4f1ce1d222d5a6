// The user's check, deployed afresh and measured.
import { sep, basename } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { probesOf } from '../../../shared/check/commands.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { reportRound } from '../../check/for-model/round.ts';
import { measure } from '../../check/measure/measure.ts';
import { scanBuild, type Build } from '../../device/deploy/build.ts';
import type { Run } from '../../ledger/run.ts';
import { displayPath, resolvePath } from '../../tools/files/path.ts';
import { finding, type Attempt, type AttemptResult } from './finding.ts';
import { nameSome } from '../seals/describe.ts';
import type { Seals } from '../seals/seal.ts';
import { baselineOf } from '../baseline.ts';
import type { Deploy } from '../../../shared/check/deployed.ts';
import { buildOnHost, HostBuildFailure } from '../../check/measure/host-build.ts';
import { confineBuilds } from './confinement.ts';
import { scorerBypassed } from './scorer.ts';
import { serviceInTheWay } from './stand-in.ts';

/** An acceptance command rewrites these without changing what the build does. */
const BY_PRODUCT = /(^|\/)(__pycache__|\.pytest_cache|coverage)\/|\.(log|gcda)$|(^|\/)\.coverage$/;

export interface CheckFinding extends AttemptResult {
  /** Says why the verdict is out of date, if a measured file has changed since. */
  staleness(): Promise<string | undefined>;
}

/** If the deploy leaves out a sealed script or its data, any file of that name on the board would take its place. */
function probesLeftOut(seals: Seals, deploy: Deploy, build: Build): string[] {
  const deployed = new Set(build.entries.map(({ path }) => path));
  return judgingFiles(seals, deploy).filter((name) => !deployed.has(name));
}

/** The board checks these again, since the build and the workload can reach them there. */
export function withSeals(check: Check, seals: Seals, build: Build | undefined): Check {
  if ((!check.after && probesOf(check).length === 0) || check.deploy === undefined || !build) return check;
  const judging = check.after ? seals.files : seals.files.filter(({ why }) => why === 'probe');
  const names = new Set(judgingFiles({ files: judging }, check.deploy));
  const files = build.entries.filter(({ kind, path }) => kind === 'file' && names.has(path));
  return { ...check, sealed: Object.fromEntries(files.map(({ path, content }) => [path, content])) };
}

function judgingFiles({ files }: Pick<Seals, 'files'>, deploy: Deploy): string[] {
  const judging = files.filter(({ why }) => /^probe$| command$|^reference data$/.test(why));
  return [deploy].flat().flatMap((part) => {
    const [root, under] = [resolvePath('/', part), Array.isArray(deploy) ? `${basename(part)}/` : ''];
    return judging.flatMap(({ path }) => {
      if (path === root) return basename(part);
      return path.startsWith(root + sep) ? under + displayPath(root, path) : [];
    });
  });
}

export async function scanDeployed(run: Run, check: Check, signal: AbortSignal): Promise<Build | undefined> {
  if (check.deploy === undefined) return undefined;
  return scanBuild(check.deploy, { signal, workspace: run.workspace }).catch((error: unknown) => {
    // The measurement itself reports a deploy path that is gone.
    if (error instanceof MossError) return undefined;
    throw error;
  });
}

export async function judgeCheck(
  { run, terms, policy, signal, prompt }: Attempt,
  check: Check,
): Promise<CheckFinding> {
  const { devices = [], canary, concurrency } = terms.goal;
  const scan = (): Promise<Build | undefined> => scanDeployed(run, check, signal);

  confineBuilds(run, terms, policy);
  try {
    await buildOnHost(run, check, { devices, definedBy: 'user', signal });
  } catch (error) {
    if (!(error instanceof HostBuildFailure)) throw error;
    const feedback = `${error.message}\n${error.output}`.trimEnd();
    return { ...finding('fail', error.message, { feedback }), staleness: async () => undefined };
  }
  const before = await scan();
  const leftOut =
    before && check.deploy !== undefined ? probesLeftOut(terms.seals, check.deploy, before) : [];
  if (leftOut.length > 0) {
    const reason = `An ignore file keeps the sealed ${nameSome(leftOut)} out of the deploy.`;
    return { ...finding('fail', reason), staleness: async () => undefined };
  }
  const options = { signal, prompt, canary, concurrency, definedBy: 'user', failFast: true } as const;
  const result = await measure(run, withSeals(check, terms.seals, before), devices, {
    ...options,
    isBuilt: true,
    baseline: baselineOf(run, terms),
  });
  const { verdict, reason, criteria, exitCode, next, digest } = result;
  const bypass = verdict === 'pass' ? scorerBypassed(run, result) : undefined;
  if (bypass !== undefined) return { ...finding('fail', bypass), staleness: async () => undefined };
  const isOutOfReach = exitCode === Exit.device || exitCode === Exit.config;
  const build = digest === null ? '' : ` Build ${digest.slice(0, 12)}.`;

  async function staleness(): Promise<string | undefined> {
    const now = await scan();
    if (digest === null || now?.digest === digest) return undefined;
    if (before?.digest !== digest || !now) return 'The build changed while it was measured.';
    const contents = new Map(now.entries.map(({ path, content }) => [path, content]));
    const changed = before.entries
      .filter(({ path, content }) => contents.get(path) !== content && !BY_PRODUCT.test(path))
      .map(({ path }) => path);
    if (changed.length === 0) return undefined;
    return `${nameSome(changed)} changed after the build was deployed. If that is output, list it in .mossignore.`;
  }

  return {
    ...finding(verdict, reason + build, { criteria, feedback: reportRound(run, result) }),
    obstacle: isOutOfReach ? new MossError(exitCode, reason, { next }) : serviceInTheWay(result),
    staleness,
  };
}
