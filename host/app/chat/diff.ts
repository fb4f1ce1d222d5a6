// What the runs of a session have changed. It needs no git.
import { isUtf8 } from 'node:buffer';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { refuse } from '../../../shared/error.ts';
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import { loadObject } from '../../workspace/objects.ts';
import { isSame, readStates, type FileState } from '../../workspace/snapshot.ts';
import { standing } from '../../conversation/history.ts';
import { entriesOf } from '../../ledger/events.ts';
import { findRun, storedRuns, type StoredRun } from '../../ledger/store.ts';
import type { ChatSession } from './session.ts';

const PATIENCE_MS = 2000;

function textOf(workspace: string, state: FileState): string | undefined {
  if (state.kind === 'absent') return '';
  if (state.kind === 'link') return `link to ${state.target}\n`;
  const bytes = state.kind === 'file' ? loadObject(workspace, state.object) : undefined;
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

function patchOf(workspace: string, path: string, before: FileState, after: FileState): string {
  const name = path + (before.kind === 'absent' ? ' (new)' : after.kind === 'absent' ? ' (deleted)' : '');
  const [old, now] = [textOf(workspace, before), textOf(workspace, after)];
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, timeout: PATIENCE_MS };
  const patch =
    old === undefined || now === undefined
      ? undefined
      : createTwoFilesPatch('a', 'b', old, now, undefined, undefined, options);
  return `+++ ${JSON.stringify(name).slice(1, -1)}\n${patch?.replace(/^--- a\n\+\+\+ b\n/, '') ?? '(changed, and not shown: binary, large or secret)'}`;
}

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
