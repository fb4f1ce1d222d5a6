// Deploy, rollback and restart.
import { basename, join } from 'node:path';
import { messageOf, refuse } from '../../shared/error.ts';
import type { ReleaseOutcome } from '../../shared/generated/moss/board/v1/ReleaseOutcome.ts';
import type { ReleaseTarget__Output } from '../../shared/generated/moss/board/v1/ReleaseTarget.ts';
import { takeLock } from '../lock.ts';
import { describeChanges, restoreSources } from '../services/as-built.ts';
import { holdService, stopService } from '../services/control.ts';
import { lastWords } from '../services/log.ts';
import { servicePath } from '../services/place.ts';
import { closeShipments } from '../services/shipments.ts';
import { spareTrees } from '../services/trees.ts';
import { currentPath, damaged, isShipped, readApp, switchTo, treePath, writeApp } from './app.ts';
import type { AppState, Release } from './app.ts';
import { pruneContent, readManifest, writeManifest } from './manifests.ts';
import { buildTree, findDonor, needsOf } from './release-tree.ts';
import { Store } from './store.ts';
import { activate, outcomeOf, startAgain, type Visit } from './switch.ts';
import { EarlyCopies, removeEarlyCopies } from './transfer/early-copies.ts';
import { look } from './tree.ts';
import { beginUpload } from './upload.ts';

/** Undoes a switch that the agent's death, or a power cut, left unproven. */
export async function recover({ home, runner }: Pick<Visit, 'home' | 'runner'>): Promise<AppState> {
  await runner.stopUnproven(readApp(home).started);
  // Read again: another agent may have confirmed a shipment meanwhile.
  const state = readApp(home);
  await switchTo(home, state.tree);
  await removeEarlyCopies(home);
  return state;
}

/** Runs the start command again that a change had stopped, if the agent died before it could. Needs the app's lock. */
export async function reviveCommand(visit: Pick<Visit, 'home' | 'runner'>): Promise<void> {
  const { home, runner } = visit;
  if (!readApp(home).started?.isDisplaced) return;
  // A live agent sees to its own shipment.
  const unlock = await takeLock(`probation ${home}`);
  try {
    const state = await recover(visit);
    if (!state.started?.isDisplaced) return;
    // The release on trial may still hold the port.
    if (look(servicePath(home))) await stopService(home);
    await runner.stop(state.started);
    await startAgain(visit, state);
  } finally {
    unlock();
  }
}

interface Received {
  before: AppState;
  release: Release;
  tree: string;
  /** The trees that may go. */
  idle: string[];
  /** Removes the content that no kept release needs. Gives a warning if it could not. */
  prune: (keepsIncoming: boolean) => Promise<string[]>;
}

/** Takes an upload, and lays it out in a new tree. Nothing that runs is touched. */
export async function receiveRelease(
  visit: Visit,
  { willBuild }: { willBuild: boolean },
  releaseOf: (digest: string, before: AppState) => Release,
): Promise<Received> {
  const { home, signal } = visit;
  const store = new Store(join(home, 'objects'));
  await closeShipments(home);
  const before = await recover(visit);
  const [{ entries, digest, toCome, fetch }, idle] = await Promise.all([
    beginUpload(visit, { home, tree: currentPath(home) }),
    spareTrees(home, before.tree),
  ]);
  const release = releaseOf(digest, before);
  const { donor, notes } = await findDonor(store, idle, entries, { signal, willBuild });
  for (const note of notes) visit.tell({ note });

  const { copied, wanted } = await needsOf(store, donor, entries, signal);
  const needed = [...(await toCome(wanted, (rest) => store.hasRoomFor([...rest, ...copied]))), ...copied];
  if (!(await store.hasRoomFor(needed))) await pruneContent(home, store, before.releases, entries);
  await store.needRoomFor(needed, (note) => visit.tell({ note }));

  const copies = new EarlyCopies(home, { wanted, copied });
  const [tree] = await fetch(wanted, store, copies)
    .then(() =>
      Promise.all([
        buildTree(home, release, entries, { donor: { ...donor, copies }, store }),
        writeManifest(home, digest, entries),
      ]),
    )
    .finally(() => removeEarlyCopies(home));
  signal.throwIfAborted();
  const prune = (keepsIncoming: boolean): Promise<string[]> =>
    pruneContent(home, store, readApp(home).releases, keepsIncoming ? entries : []).then(
      () => [],
      (error: unknown) => [`Old releases could not be pruned: ${messageOf(error)}`],
    );
  return { before, release, tree, idle, prune };
}

export async function deploy(visit: Visit, target: ReleaseTarget__Output): Promise<ReleaseOutcome> {
  const { start, health, healthTimeoutMs, workspace, keep } = target;
  // Deploying the same build again repairs or restarts the current release. It is not added twice, so that a rollback
  // reaches a different one.
  function releaseOf(digest: string, { releases, lastNumber }: AppState): Release {
    const current = releases.at(-1);
    const isRepeat =
      current?.digest === digest && current.start === start && current.health === health && !current.shipped;
    return { number: isRepeat ? current.number : lastNumber + 1, digest, start, health, healthTimeoutMs };
  }
  const { before, release, tree, idle, prune } = await receiveRelease(visit, { willBuild: false }, releaseOf);
  const earlier = before.releases.filter(({ number }) => number !== release.number);
  const releases = [...earlier, release].slice(-Math.max(1, keep));
  const after = {
    ...before,
    workspace,
    releases,
    tree,
    lastNumber: Math.max(release.number, before.lastNumber),
  };
  const outcome = await activate(visit, { before, after, release, stopsOld: start !== '' }, idle);
  // Keep the failed release's content: a corrected version will probably reuse most of it.
  outcome.warnings?.push(...(await prune(Boolean(outcome.failure))));
  return outcome;
}

/** The outcome names a digest, so it must say where the service's files are no longer those. */
async function withChanges(home: string, outcome: ReleaseOutcome): Promise<ReleaseOutcome> {
  const { service } = readApp(home);
  const changes = service && (await describeChanges(home, service.release).catch(messageOf));
  return changes ? { ...outcome, warnings: [...(outcome.warnings ?? []), changes] } : outcome;
}

export async function restart(visit: Visit): Promise<ReleaseOutcome> {
  const { home, runner, tell } = visit;
  const state = await recover(visit);
  const { service, started } = state;
  const release = service?.release ?? state.releases.at(-1);
  if (!release || !(service ?? started))
    refuse(`${basename(home)} has nothing to restart.`, 'Ship it, or deploy it with --start.');
  tell({ step: `Restarting release ${release.number}` });
  if (!service) {
    if (started) await runner.stop(started);
    return outcomeOf(visit, release, await startAgain(visit, state));
  }
  if (service.isHalted) await writeApp(home, { ...state, service: { release: service.release } });
  const reason = await (await holdService(home, runner.baseEnv)).release(true);
  if (!reason) return withChanges(home, await outcomeOf(visit, release));
  return outcomeOf(visit, release, {
    reason: `its service did not come up. ${reason}`,
    output: await lastWords(home),
  });
}

export async function rollBack(visit: Visit): Promise<ReleaseOutcome> {
  const { home, signal } = visit;
  await closeShipments(home);
  const before = await recover(visit);
  const releases = before.releases.slice(0, -1);
  const release = releases.at(-1);
  if (!release)
    refuse(`${basename(home)} has no earlier release to go back to.`, 'Deploy the version that you want.');
  const idle = await spareTrees(home, before.tree);
  if (isShipped(release)) {
    const { tree } = release.shipped;
    if (!look(treePath(home, tree))) throw damaged(release, 'the folder that it was built in is gone');
    for (const note of await restoreSources(home, release, signal)) visit.tell({ note });
    const after = { ...before, releases, tree };
    return withChanges(home, await activate(visit, { before, after, release, stopsOld: true }, idle));
  }
  const entries = readManifest(home, release);
  const store = new Store(join(home, 'objects'));
  const { donor, notes } = await findDonor(store, idle, entries, { signal });
  for (const note of notes) visit.tell({ note });
  // What the board has nowhere is reported as damage when the tree is checked.
  await needsOf(store, donor, entries, signal);
  const tree = await buildTree(home, release, entries, { donor, store });
  signal.throwIfAborted();
  return activate(visit, { before, after: { ...before, releases, tree }, release, stopsOld: true }, idle);
}
