// A goal's baseline: a copy of the untouched build, kept where the model cannot change it, and its first figures.
import { constants, existsSync, readFileSync } from 'node:fs';
import { copyFile, mkdir, rm, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Check } from '../../shared/check/check.ts';
import { MossError, refuse } from '../../shared/error.ts';
import { measureStep, stepsOf } from '../check/compare/steps.ts';
import { rulesOf } from '../check/definition/check.ts';
import { durationOf } from '../check/definition/criteria.ts';
import { untimed } from '../check/definition/overlay.ts';
import { buildKey, type RoundControls } from '../check/measure/measure.ts';
import type { RoundResult } from '../check/round.ts';
import { type Baseline, usesBaseline } from '../check/same/terms.ts';
import { writeJsonFile } from '../config/json-file.ts';
import { type Build, scanBuild, fileIn } from '../device/deploy/build.ts';
import { LOCAL } from '../device/registry/device.ts';
import { type Entry, lastEntry } from '../ledger/events.ts';
import { UNTOUCHED } from '../ledger/events/goal.ts';
import type { Run } from '../ledger/run.ts';
import { serviceInTheWay } from './acceptance/stand-in.ts';
import type { Goal } from './goal.ts';
import { privateFolder, type Terms } from './terms.ts';
import type { Deploy } from '../../shared/check/deployed.ts';
import { buildOnHost } from '../check/measure/host-build.ts';

const FORMAT = 1;
const STEP = { of: 'untouched', index: 0, label: 'the untouched build', isBaseline: true };
/** The first figures only show where the work starts, so a long check is cut to this. */
const BRIEF_MS = 5000;

export interface KeptBaseline {
  /** The goal's check, deploying the copy. */
  check: Check;
  /** The copy's hashes from when it was made. Measure with these, and a changed copy is refused. */
  builds: Map<string, Promise<Build>>;
}

/** A workflow judges a step again after it has passed, so the step's copy lasts as long as the workflow's terms. */
const homeOf = (run: Run, { seals }: Terms, attempt: number): string =>
  join(
    privateFolder(seals.keptBy ?? run.id),
    attempt === UNTOUCHED ? `baseline-${run.id}` : `attempt-${attempt}`,
  );
const MANIFEST = 'build.json';

/** Undefined where the check deploys nothing to its boards, or there was nothing to deploy yet. */
export function keptBaseline(run: Run, terms: Terms, attempt = UNTOUCHED): KeptBaseline | undefined {
  const file = join(homeOf(run, terms, attempt), MANIFEST);
  if (!terms.goal.check || !existsSync(file)) return undefined;
  const { version, build }: { version: number; build: Build } = JSON.parse(readFileSync(file, 'utf8'));
  if (version > FORMAT) refuse(`Run ${run.id} was begun by a newer moss.`, 'Upgrade moss to resume it.');
  const check = { ...terms.goal.check, deploy: build.source, hostBuild: undefined };
  return { check, builds: new Map([[buildKey(check), Promise.resolve(build)]]) };
}

/** The round that measured the untouched build before the first turn. */
export const untouchedRound = (entries: readonly Entry[]): RoundResult | undefined =>
  stepsOf(entries, STEP.of)[0];

/** What the goal's results are held against: the copy, or else what the untouched build gave before the first turn. */
export function baselineOf(run: Run, terms: Terms): Baseline {
  const measured = untouchedRound(run.entries)?.boards.flatMap(({ evidence }) => evidence ?? []) ?? [];
  const stored = measured.length > 0 ? { runDir: run.dir, measured } : undefined;
  const kept = keptBaseline(run, terms);
  return kept
    ? { ...kept, first: stored }
    : (stored ?? { problem: 'The goal has no copy of the untouched build.' });
}

/** What the check runs. Undefined where that is on the board alone. */
export const buildPathOf = ({ check, devices = [] }: Goal): Deploy | undefined =>
  check?.deploy ?? (devices.every((id) => id === LOCAL) ? check?.dir : undefined);

export const dropBuild = (run: Run, terms: Terms, attempt: number): Promise<void> =>
  rm(homeOf(run, terms, attempt), { recursive: true, force: true });

/** Copies the build as it is now, for later ones to be held against. */
export async function keepBuild(
  run: Run,
  terms: Terms,
  signal: AbortSignal,
  attempt = UNTOUCHED,
): Promise<void> {
  const { check, devices = [] } = terms.goal;
  const deploy = buildPathOf(terms.goal);
  if (deploy === undefined) return;
  async function make(path: Deploy): Promise<Build> {
    // What lies there now may have been built from other sources.
    if (check) await buildOnHost(run, check, { devices, definedBy: 'user', signal });
    return scanBuild(path, { signal, workspace: run.workspace });
  }
  const build = await make(deploy).catch((error: unknown) => {
    // A build that cannot be made or read is reported when it is measured.
    if (!(error instanceof MossError)) throw error;
  });
  if (!build) return;
  const root = join(homeOf(run, terms, attempt), 'files');
  await rm(root, { recursive: true, force: true });
  await mkdir(root, { recursive: true, mode: 0o700 });
  for (const { path: name, kind, content } of build.entries) {
    signal.throwIfAborted();
    if (kind === 'folder') await mkdir(join(root, name));
    else if (kind === 'file')
      await copyFile(fileIn(build, name), join(root, name), constants.COPYFILE_FICLONE);
    // Windows lets few users make links. A deploy takes a link's target from the manifest.
    else if (process.platform !== 'win32') await symlink(content, join(root, name));
  }
  const isFile = join(build.root, basename(build.source)) === build.source && build.entries.length === 1;
  const source = isFile ? join(root, basename(build.source)) : root;
  writeJsonFile(join(homeOf(run, terms, attempt), MANIFEST), {
    version: FORMAT,
    build: { ...build, root, source, parts: undefined },
  });
}

function briefly(check: Check): Check {
  if ((durationOf(rulesOf(check)) ?? 0) <= BRIEF_MS) return check;
  const expect = check.expect.map(untimed);
  return { ...check, expect, durationMs: BRIEF_MS };
}

/** Does what is still to do, unless the model has begun: the workspace is then no longer untouched. */
export async function takeBaseline(
  run: Run,
  terms: Terms,
  { signal, prompt }: Pick<RoundControls, 'signal' | 'prompt'>,
): Promise<void> {
  const { check, devices = [], canary, concurrency, loop } = terms.goal;
  if (!check || lastEntry(run.entries, 'turn') || lastEntry(run.entries, 'attempt_judged')) return;
  if (!keptBaseline(run, terms)) await keepBuild(run, terms, signal);
  // With no copy to run again, this round is all that later ones can be held against.
  const isReference = usesBaseline(check) && !keptBaseline(run, terms);
  // A loop begins with an attempt, which measures the same files.
  if (loop && !usesBaseline(check)) return;
  const kept = check.deploy === undefined ? undefined : keptBaseline(run, terms);
  // The canaries are there to spare the other boards a build that has not passed.
  const boards = isReference ? devices : devices.slice(0, canary);
  const result = await measureStep(run, isReference ? check : briefly(kept?.check ?? check), boards, {
    signal,
    prompt,
    concurrency,
    builds: kept?.builds,
    definedBy: 'user',
    profile: !isReference,
    step: STEP,
  });
  const obstacle = serviceInTheWay(result, 'Then start the goal again.');
  if (obstacle) throw obstacle;
}
