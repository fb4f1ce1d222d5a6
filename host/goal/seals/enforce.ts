// Places a goal's seals, enforces them, and records each breach in the run's log.
import { join } from 'node:path';
import { judgingCommandsOf } from '../../../shared/check/commands.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { LOCAL } from '../../device/registry/device.ts';
import { entriesOf } from '../../ledger/events.ts';
import { resumeCommand } from '../../ledger/fold.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { displayPath } from '../../tools/files/path.ts';
import { Look } from '../../workspace/look.ts';
import type { Goal } from '../goal.ts';
import { describeBreaches } from './describe.ts';
import { inspectSeals, type Breach } from './inspect.ts';
import { byOutsiders } from './outsiders.ts';
import { placeSeals, type SealRequest } from './place.ts';
import { restoreSeals } from './restore.ts';
import type { Seals } from './seal.ts';
import { discardOrphanedTerms, originalsOf } from '../terms.ts';
import { deployRoots } from '../../../shared/check/deployed.ts';

export function sealRequestOf(workspace: string, goal: Goal): SealRequest {
  const { accept, holdout, check, protect = [], unprotect = [] } = goal;
  const commands: SealRequest['commands'] = [];
  if (accept !== undefined) commands.push({ command: accept, cwd: workspace, why: 'acceptance script' });
  // Without `deploy`, only this machine runs the workspace's own scripts.
  if (check && (check.deploy !== undefined || goal.devices?.includes(LOCAL))) {
    const workload = [
      check.hostBuild,
      check.build,
      check.run,
      ...(check.processes ?? []).map(({ run }) => run),
    ].join('\n');
    for (const cwd of deployRoots(check.deploy ?? check.dir))
      for (const { key, run } of judgingCommandsOf(check))
        commands.push({
          command: run,
          cwd,
          why: key === 'probe' ? key : `${key} command`,
          ...(key !== 'probe' && { workload }),
        });
  }
  if (holdout !== undefined) commands.push({ command: holdout, cwd: workspace, why: 'holdout' });
  const checkFiles = check?.file === undefined ? [] : [check.file];
  return { workspace, commands, checkFiles, protect, unprotect, intent: goal.intent };
}

/** A workspace that is missing may be on a disk that will be plugged in again. */
const ORPHAN_PATIENCE_MS = 7 * 24 * 60 * 60_000;

export function sealGoal(runId: string, workspace: string, goal: Goal): Promise<Seals> {
  discardOrphanedTerms(ORPHAN_PATIENCE_MS);
  return placeSeals(sealRequestOf(workspace, goal), originalsOf(runId));
}

export type Touched = () => Promise<Breach[]>;

const queues = new WeakMap<Seals, Promise<unknown>>();

/** Runs that share seals take turns, so that none mistakes another's half-finished restore for tampering. */
export function inTurn<T>(seals: Seals, work: () => Promise<T>): Promise<T> {
  const result = (queues.get(seals) ?? Promise.resolve()).then(work, work);
  queues.set(seals, result);
  return result;
}

/**
 * Restores the files that the run tampered with, and records a gate. `touched` lists files that were changed and
 * changed back. A change by somebody else is kept, and stops the run. Gives a look at the workspace as it leaves it.
 */
export function enforceSeals(
  run: Run,
  seals: Seals,
  touched: Touched = async () => [],
  look = new Look(),
): Promise<Look> {
  return inTurn(seals, () => enforce(run, seals, touched, look));
}

async function enforce(run: Run, seals: Seals, touched: Touched, look: Look): Promise<Look> {
  run.mend();
  const breaches = await inspectSeals(seals, look);
  const foreign = byOutsiders(run, seals, breaches);
  const changed = breaches.filter((breach) => !foreign.includes(breach));
  // Asked last, so that nothing can be put back unseen between the two.
  const swapped = (await touched()).filter(({ path }) => !breaches.some((breach) => breach.path === path));
  await undo(run, seals, changed, swapped);
  if (foreign.length > 0) throw edited("Outside this run's own work", run.record, seals, foreign);
  return changed.length === 0 ? look : new Look();
}

async function undo(run: Run, seals: Seals, changed: Breach[], swapped: Breach[]): Promise<void> {
  const all = [...changed, ...swapped];
  if (all.length === 0) return;
  const earlier = entriesOf(run.entries, 'gate').filter(({ kind }) => kind === 'tampered');
  const keepIn = join(run.dir, 'tampered', String(earlier.length + 1));
  const kept =
    changed.length > 0
      ? ` moss put it back as it was; the changed copy is in ${displayPath(run.workspace, keepIn)}.`
      : '';
  const reason = `Sealed, but ${describeBreaches(seals.workspace, all)}.${kept}`;
  // The gate comes first: a crash in between must not leave the files restored and the attempt clean.
  run.append({ type: 'gate', gate: 'acceptance', kind: 'tampered', reason });
  await restoreSeals(seals, changed, originalsOf(seals.keptBy ?? run.id), keepIn);
}

/** Why the attempt under way cannot pass, if anything was tampered with since the last one was judged. */
export function tamperingIn(run: Run): string | undefined {
  const since = run.entries.slice(run.entries.findLastIndex(({ type }) => type === 'attempt_judged') + 1);
  const gates = entriesOf(since, 'gate').filter(({ kind }) => kind === 'tampered');
  return gates.map(({ reason }) => reason).join(' ') || undefined;
}

/** Thrown where a sealed file changed while the model was not at work. Nothing may then be restored. */
export class EditedInPause extends MossError {}

function edited(when: string, record: RunRecord, seals: Seals, breaches: Breach[]): EditedInPause {
  const what = describeBreaches(seals.workspace, breaches);
  return new EditedInPause(
    Exit.unproven,
    `${when}, ${what}. That is sealed, and moss has left it as it is.`,
    {
      next: `If the change is yours: ${resumeCommand(record)} --reseal. Otherwise undo it, and resume.`,
    },
  );
}

/** A change during a pause may be the user's own, so moss stops instead of undoing it or judging with it. */
export async function refuseEditsInPause(record: RunRecord, seals: Seals): Promise<void> {
  const breaches = await inspectSeals(seals);
  if (breaches.length > 0) throw edited('Since this run paused', record, seals, breaches);
}
