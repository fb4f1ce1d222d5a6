// Returns the workspace to an earlier point of a goal. Only what the run's own work changed is taken back.
import { Exit, MossError } from '../../../shared/error.ts';
import { changesIn, Checkpoints } from '../../conversation/checkpoint/checkpoints.ts';
import { restore, type Restored } from '../../conversation/checkpoint/restore.ts';
import { type Entry, entriesOf, type EntryOf, lastEntry } from '../../ledger/events.ts';
import type { Doubt } from '../../ledger/events/conversation.ts';
import { nameOfAttempt } from '../../ledger/events/goal.ts';
import type { Run } from '../../ledger/run.ts';
import { isSame } from '../../workspace/file-states.ts';
import { type Change, readStates } from '../../workspace/snapshot.ts';
import { loadSnapshot, saveStates } from '../../workspace/stored-snapshots.ts';
import { nameSome } from '../seals/describe.ts';

export type Target = Pick<EntryOf<'files_restored'>, 'attempt' | 'by'>;

export const attemptsIn = (entries: readonly Entry[]): EntryOf<'attempt_judged'>[] =>
  entriesOf(entries, 'attempt_judged').filter(({ isConfirmation }) => !isConfirmation);

function positionOf(entries: readonly Entry[], attempt: Target['attempt']): number {
  if (attempt === null) return entries.findLastIndex(({ type }) => type === 'files_restored');
  const judged = attemptsIn(entries)[attempt - 1];
  return judged ? entries.indexOf(judged) : 0;
}

/** The log as far as the attempt that moss last put back, unless something has been measured since. */
export function untilHeld(entries: readonly Entry[]): readonly Entry[] {
  const last = entries.findLast(
    (entry) => entry.type === 'round_started' || (entry.type === 'files_restored' && entry.by === 'moss'),
  );
  return last?.type === 'files_restored' ? entries.slice(0, positionOf(entries, last.attempt)) : entries;
}

/** What the model, and moss's own restores, have changed since then. */
function changesSince(run: Run, workspace: string, attempt: Target['attempt']): Map<string, Change> {
  const changes = changesIn(workspace, run.entries.slice(positionOf(run.entries, attempt)));
  if (changes) return changes;
  throw new MossError(
    Exit.unproven,
    `A checkpoint could not be saved, so moss cannot put back ${nameOfAttempt(attempt)}.`,
  );
}

/** Whether the run's work has left any file other than it was then. */
export function differsFrom(run: Run, workspace: string, attempt: number): boolean {
  const changes = changesSince(run, workspace, attempt);
  const current = readStates(workspace, changes.keys());
  return [...changes].some(([path, { before, after }]) => !isSame(current.get(path) ?? after, before));
}

function doubtsIn(workspace: string, changes: Map<string, Change>): Doubt[] {
  const current = readStates(workspace, changes.keys());
  return [...changes].flatMap(([path, { before, after, doubt }]) => {
    const now = current.get(path) ?? after;
    if (isSame(now, before)) return [];
    const reason = isSame(now, after) ? doubt : 'it has changed since, and the edit may be yours';
    return reason === undefined ? [] : { path, reason };
  });
}

/** The log gets what will be overwritten before anything is, so a crash loses nothing. */
export function putBack(run: Run, workspace: string, target: Target, { force = false } = {}): Restored {
  const changes = changesSince(run, workspace, target.attempt);
  const spared = force ? [] : doubtsIn(workspace, changes);
  const wanted = new Map([...changes].map(([path, { before }]) => [path, before]));
  for (const { path } of spared) wanted.delete(path);
  const result = restore(workspace, wanted, (replaced) => {
    if (replaced === null) return;
    const { files } = loadSnapshot(workspace, replaced);
    const steps = new Map([...wanted].filter(([path]) => files.has(path)));
    const placed = saveStates(workspace, steps);
    run.append({ type: 'files_restored', ...target, replaced, placed, paths: [...steps.keys()] });
  });
  return { ...result, left: [...spared, ...result.left] };
}

/** After a kill: completes a restore that was logged, and closes the checkpoint of work that was cut off. */
export async function tidyAfterCrash(run: Run, workspace: string): Promise<void> {
  const [last, ...later] = run.entries.slice(positionOf(run.entries, null));
  const wasCut = later[0]?.type === 'run_resumed' && !lastEntry(later, 'phase');
  if (last?.type === 'files_restored' && wasCut) {
    const replaced = loadSnapshot(workspace, last.replaced).files;
    const owed = new Map(loadSnapshot(workspace, last.placed).files);
    for (const [path, now] of readStates(workspace, replaced.keys())) {
      const old = replaced.get(path);
      if (!old || !isSame(now, old)) owed.delete(path);
    }
    restore(workspace, owed, () => {});
  }
  await new Checkpoints(run, workspace).finish();
}

/** With a space before it, or empty. */
export function describeLeft({ left }: Restored): string {
  if (left.length === 0) return '';
  return ` Not put back: ${nameSome(left.map(({ path, reason }) => `${path} (${reason})`))}.`;
}

/** For the model, whose last messages speak of files that are no longer there. */
export function restoresUntold(entries: readonly Entry[]): string[] {
  const since = entries.slice(entries.findLastIndex(({ type }) => type === 'user_message') + 1);
  return entriesOf(since, 'files_restored').map(
    ({ by, attempt, paths }) =>
      `${by === 'user' ? 'The user' : 'moss'} put back ${nameOfAttempt(attempt)}. That changed ${nameSome(paths)}: read a file again before you edit it.`,
  );
}
