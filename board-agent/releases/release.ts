// Deploy and rollback. Both build a tree, switch to it and try it. Only a release that has proved itself is
// written to app.json, so whatever breaks off before that leads back to the old one.
import { join } from 'node:path';
import { messageOf, refuse } from '../../shared/error.ts';
import type { ReleaseOutcome } from '../../shared/generated/moss/board/v1/ReleaseOutcome.ts';
import type { ReleaseTarget__Output } from '../../shared/generated/moss/board/v1/ReleaseTarget.ts';
import { currentPath, readApp, switchTo, treePath, writeApp } from './app.ts';
import type { AppState, Release, Started } from './app.ts';
import { pruneContent, readManifest, writeManifest } from './manifests.ts';
import { buildTree, findDonor, idleTrees, needsOf, removeTrees } from './release-tree.ts';
import { Store } from './store.ts';
import type { Failure, Runner } from './trial.ts';
import { beginUpload, type Caller } from './upload.ts';

export interface Visit extends Caller {
  home: string;
  runner: Runner;
}

/** Undoes a switch that the agent's death, or a power cut, left unproven. */
export async function recover({ home, runner }: Pick<Visit, 'home' | 'runner'>): Promise<AppState> {
  const state = readApp(home);
  await runner.stopUnproven(state.started);
  await switchTo(home, state.tree);
  return state;
}

interface Change {
  before: AppState;
  /** What is stored if the release stays. */
  after: AppState;
  release: Release;
  /** Whether the last start command is stopped first. */
  stopsOld: boolean;
}

async function takeBack(
  { home, runner, tell }: Visit,
  { before, stopsOld }: Change,
  tried?: Started,
): Promise<string[]> {
  tell({ step: 'Rolling back' });
  if (tried) await runner.stop(tried);
  await switchTo(home, before.tree);
  const old = before.releases.at(-1);
  if (!stopsOld || !before.started || !old) return [];
  const cwd = treePath(home, before.tree);
  const started = runner.start(before.started.command, cwd);
  const failure = await runner.prove(old, cwd, started);
  await writeApp(home, { ...before, started: runner.withTokens(started) });
  return failure ? [`Release ${old.number} is not well either: ${failure.reason}`] : [];
}

async function tryOut(visit: Visit, change: Change): Promise<{ failure?: Failure; warnings: string[] }> {
  const { home, runner, tell } = visit;
  const { before, after, release, stopsOld } = change;
  const cwd = treePath(home, after.tree);
  let started: Started | undefined;
  let failure: Failure | undefined;
  try {
    if (stopsOld && before.started) {
      tell({ step: `Stopping: ${before.started.command}` });
      await runner.stop(before.started);
    }
    await switchTo(home, after.tree);
    if (release.start) tell({ step: `Starting: ${release.start}` });
    if (release.start) started = runner.start(release.start, cwd);
    if (release.health) tell({ step: `Checking health: ${release.health}` });
    failure = await runner.prove(release, cwd, started);
    const kept = stopsOld ? null : before.started;
    if (!failure) await writeApp(home, { ...after, started: started ? runner.withTokens(started) : kept });
  } catch (error) {
    failure = { reason: messageOf(error), output: '' };
  }
  return { failure, warnings: failure ? await takeBack(visit, change, started) : [] };
}

async function activate(visit: Visit, change: Change, idle: string[]): Promise<ReleaseOutcome> {
  const { home, runner } = visit;
  const warnings = await removeTrees(home, idle);
  const { failure, warnings: more } = await tryOut(visit, change);
  const { releases, started } = readApp(home);
  const jobId = started && (await runner.isRunning(started)) ? started.jobId : '';
  if (!failure && !change.release.start && change.before.started) {
    const { command } = change.before.started;
    if (change.stopsOld)
      more.push(`This release has no start command, so nothing took the place of: ${command}`);
    else
      more.push(`Nothing was restarted. Add --start to replace what an earlier release started: ${command}`);
  }
  return {
    path: currentPath(home),
    tried: change.release,
    current: releases.at(-1),
    failure: failure?.reason,
    output: failure?.output,
    jobId,
    warnings: [...warnings, ...more],
  };
}

export async function deploy(visit: Visit, target: ReleaseTarget__Output): Promise<ReleaseOutcome> {
  const { home, signal } = visit;
  const store = new Store(join(home, 'objects'));
  const before = await recover(visit);
  const [{ entries, digest, toCome, fetch }, idle] = await Promise.all([
    beginUpload(visit, { home, tree: currentPath(home) }),
    idleTrees(home, before.tree),
  ]);
  const { donor, notes } = await findDonor(store, idle, entries, { signal });
  for (const note of notes) visit.tell({ note });

  const { copied, wanted } = await needsOf(store, donor, entries, signal);
  const needed = [...(await toCome(wanted, (rest) => store.hasRoomFor([...rest, ...copied]))), ...copied];
  if (!store.hasRoomFor(needed)) await pruneContent(home, store, before.releases, entries);
  await store.needRoomFor(needed, (note) => visit.tell({ note }));
  await fetch(wanted, store);

  // Deploying the same build again repairs or restarts the current release. It is not added twice, so that a rollback
  // reaches a different one.
  const current = before.releases.at(-1);
  const { start, health, healthTimeoutMs, workspace, keep } = target;
  const isRepeat = current?.digest === digest && current.start === start && current.health === health;
  const number = isRepeat ? current.number : before.lastNumber + 1;
  const release = { number, digest, start, health, healthTimeoutMs };
  const releases = [...before.releases.slice(0, isRepeat ? -1 : undefined), release].slice(
    -Math.max(1, keep),
  );
  const [tree] = await Promise.all([
    buildTree(home, release, entries, { donor, store }),
    writeManifest(home, digest, entries),
  ]);
  signal.throwIfAborted();

  const after = { ...before, workspace, releases, tree, lastNumber: Math.max(number, before.lastNumber) };
  const outcome = await activate(visit, { before, after, release, stopsOld: start !== '' }, idle);
  // Keep the failed release's content: a corrected version will probably reuse most of it.
  await pruneContent(home, store, readApp(home).releases, outcome.failure ? entries : []).catch(
    (error: unknown) => outcome.warnings?.push(`Old releases could not be pruned: ${messageOf(error)}`),
  );
  return outcome;
}

export async function rollBack(visit: Visit, name: string): Promise<ReleaseOutcome> {
  const { home, signal } = visit;
  const before = await recover(visit);
  const releases = before.releases.slice(0, -1);
  const release = releases.at(-1);
  if (!release) refuse(`${name} has no earlier release to go back to.`, 'Deploy the version that you want.');
  const entries = readManifest(home, release);
  const store = new Store(join(home, 'objects'));
  const idle = await idleTrees(home, before.tree);
  const { donor, notes } = await findDonor(store, idle, entries, { signal });
  for (const note of notes) visit.tell({ note });
  // What the board has nowhere is reported as damage when the tree is checked.
  await needsOf(store, donor, entries, signal);
  const tree = await buildTree(home, release, entries, { donor, store });
  signal.throwIfAborted();
  return activate(visit, { before, after: { ...before, releases, tree }, release, stopsOld: true }, idle);
}
