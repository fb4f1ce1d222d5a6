// What the runs of a session have changed. It needs no git.
import { refuse } from '../../../shared/error.ts';
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import { patchOf } from '../../workspace/patch.ts';
import { isSame } from '../../workspace/file-states.ts';
import { readStates } from '../../workspace/snapshot.ts';
import { standing } from '../../conversation/history.ts';
import { entriesOf } from '../../ledger/events.ts';
import { findRun, storedRuns, type StoredRun } from '../../ledger/store.ts';
import type { ChatSession } from './session.ts';

function runsFor({ workspace, runIds }: ChatSession, reference: string): StoredRun[] {
  if (reference !== '') return [findRun(workspace, reference)];
  return runIds.size > 0
    ? [...runIds].map((id) => findRun(workspace, id))
    : [...storedRuns(workspace, { limit: 1 })];
}

/** A patch for each file. With no reference and no run in this session, they are of the workspace's last run. */
export function changedFiles(session: ChatSession, reference: string): string[] {
  const { workspace } = session;
  const checkpoints = runsFor(session, reference).flatMap(({ entries }) =>
    entriesOf(standing(entries), 'checkpoint'),
  );
  const changes =
    changesIn(
      workspace,
      checkpoints.toSorted((a, b) => a.at - b.at),
    ) ?? refuse('A checkpoint is missing, so moss cannot tell what changed.', '!git diff');
  return [...readStates(workspace, changes.keys())].flatMap(([path, now]) => {
    const before = changes.get(path)?.before;
    return before && !isSame(before, now) ? patchOf(workspace, path, before, now) : [];
  });
}
