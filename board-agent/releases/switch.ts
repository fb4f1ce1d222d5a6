// Switches an app to another release, and tries that. Only a release that has proved itself is written to app.json,
// so whatever breaks off before that leads back to the old one.
import { messageOf } from '../../shared/error.ts';
import type { ReleaseOutcome } from '../../shared/generated/moss/board/v1/ReleaseOutcome.ts';
import { holdService, type Hold } from '../services/control.ts';
import { lastWords } from '../services/log.ts';
import { forgetDefinitions } from '../services/trees.ts';
import { currentPath, isShipped, readApp, switchTo, treePath, writeApp } from './app.ts';
import type { AppState, Release, Started } from './app.ts';
import { removeTrees } from './release-tree.ts';
import type { Failure, Runner } from './trial.ts';
import type { Caller } from './upload.ts';

export interface Visit extends Caller {
  home: string;
  runner: Runner;
}

interface Change {
  before: AppState;
  /** What is stored if the release stays. */
  after: AppState;
  release: Release;
  /** Whether the last start command, or the service, is stopped first. */
  stopsOld: boolean;
}

/** Runs the last start command, which has been stopped, in the current release. */
export async function startAgain(
  { home, runner }: Pick<Visit, 'home' | 'runner'>,
  state: AppState,
): Promise<Failure | undefined> {
  const release = state.releases.at(-1);
  if (!state.started || !release) return undefined;
  const cwd = treePath(home, state.tree);
  const started = runner.start(state.started.command, cwd);
  const failure = await runner.prove(release, cwd, started);
  await writeApp(home, { ...state, started: runner.withTokens(started) });
  return failure;
}

/** Stops the last start command, with a note for the next agent in case this one dies. True if it was running. */
export async function displace(
  { home, runner }: Pick<Visit, 'home' | 'runner'>,
  state: AppState,
): Promise<boolean> {
  const { started } = state;
  if (!started) return false;
  const isAlive = await runner.isAlive(started);
  if (isAlive) await writeApp(home, { ...state, started: { ...started, isDisplaced: true } });
  await runner.stop(started);
  return isAlive;
}

async function takeBack(visit: Visit, { before, stopsOld }: Change, tried?: Started): Promise<string> {
  const { home, runner, tell } = visit;
  tell({ step: 'Rolling back' });
  if (tried) await runner.stop(tried);
  await switchTo(home, before.tree);
  return (stopsOld && (await startAgain(visit, before))?.reason) || '';
}

/** `hold` is on the app's service, where the change has to do with one. Gives why the old release is unwell too. */
async function tryOut(
  visit: Visit,
  change: Change,
  hold?: Hold,
): Promise<{ failure?: Failure; unwell?: string }> {
  const { home, runner, tell } = visit;
  const { before, after, release, stopsOld } = change;
  const cwd = treePath(home, after.tree);
  let started: Started | undefined;
  let failure: Failure | undefined;
  if (stopsOld && before.started) {
    tell({ step: `Stopping: ${before.started.command}` });
    await displace(visit, before);
  }
  try {
    await switchTo(home, after.tree);
    if (hold && isShipped(release)) {
      tell({ step: `Starting release ${release.number}` });
      const { failure: reason } = await hold.peer.call('prove', { tree: after.tree });
      if (reason)
        failure = { reason: `its service did not come up. ${reason}`, output: await lastWords(home) };
      else await writeApp(home, { ...after, started: null, service: { release } });
    } else {
      if (release.start) tell({ step: `Starting: ${release.start}` });
      if (release.start) started = runner.start(release.start, cwd);
      if (release.health) tell({ step: `Checking health: ${release.health}` });
      failure = await runner.prove(release, cwd, started);
      const kept = stopsOld ? { started: null, service: undefined } : {};
      if (!failure)
        await writeApp(home, { ...after, ...kept, ...(started && { started: runner.withTokens(started) }) });
    }
  } catch (error) {
    failure = { reason: messageOf(error), output: '' };
  }
  return { failure, unwell: failure && (await takeBack(visit, change, started)) };
}

async function tryBesideService(visit: Visit, change: Change): ReturnType<typeof tryOut> {
  const { home, runner, tell } = visit;
  if (change.before.service) tell({ step: 'Stopping the service' });
  const hold = await holdService(home, runner.baseEnv);
  const tried = await tryOut(visit, change, hold).catch(async (error: unknown) => {
    await hold.release(false);
    throw error;
  });
  const unwell = await hold.release(tried.failure !== undefined);
  return { ...tried, unwell: tried.unwell || unwell };
}

/** What a release that stays has left undone. */
function caveatsOf({ before, release, stopsOld }: Change): string[] {
  const old = before.service
    ? `the service of release ${before.service.release.number}`
    : before.started?.command;
  if (old === undefined || isShipped(release)) return [];
  if (release.start && before.service)
    return [
      'This start command has taken the place of a shipped service. It is not started again after a crash or a boot: moss ship does that.',
    ];
  if (release.start) return [];
  if (stopsOld) return [`This release has no start command, so nothing took the place of: ${old}`];
  return [`Nothing was restarted. Add --start to replace what an earlier release started: ${old}`];
}

export async function outcomeOf(
  { home, runner }: Visit,
  tried: Release,
  failure?: Failure,
): Promise<ReleaseOutcome> {
  const { releases, started } = readApp(home);
  const jobId = started && (await runner.isRunning(started)) ? started.jobId : '';
  const current = releases.at(-1);
  return {
    path: currentPath(home),
    tried,
    current,
    failure: failure?.reason,
    output: failure?.output,
    jobId,
  };
}

export async function activate(visit: Visit, change: Change, idle: string[]): Promise<ReleaseOutcome> {
  const { before, release, stopsOld } = change;
  const warnings = await removeTrees(visit.home, idle);
  const touchesService = isShipped(release) || (stopsOld && before.service !== undefined);
  const { failure, unwell } = await (touchesService ? tryBesideService : tryOut)(visit, change);
  forgetDefinitions(visit.home);
  if (unwell) warnings.push(`Release ${before.releases.at(-1)?.number} is not well either: ${unwell}`);
  if (!failure) warnings.push(...caveatsOf(change));
  return { ...(await outcomeOf(visit, release, failure)), warnings };
}
