import { isUtf8 } from 'node:buffer';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { refuse } from '../../../shared/error.ts';
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import { loadObject } from '../../workspace/objects.ts';
import { isSame, readStates, type FileState } from '../../workspace/snapshot.ts';
import { standing } from '../../conversation/history.ts';
import { entriesOf } from '../../ledger/events.ts';
import { findRun, storedRuns, type StoredRun } from '../../ledger/store.ts';
import { type SlashCommand } from '../command.ts';
import type { Session } from '../session.ts';
import { diffView } from '../views/diff.ts';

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

function runsFor({ workspace, runIds }: Session, reference: string): StoredRun[] {
  if (reference !== '') return [findRun(workspace, reference)];
  return runIds.size > 0
    ? [...runIds].map((id) => findRun(workspace, id))
    : [...storedRuns(workspace, { limit: 1 })];
}

export const diff: SlashCommand = {
  name: 'diff',
  usage: '[RUN]',
  summary: 'Show what moss has changed',
  run(session, text) {
    const { workspace } = session;
    const checkpoints = runsFor(session, text).flatMap(({ entries }) =>
      entriesOf(standing(entries), 'checkpoint'),
    );
    const changes =
      changesIn(
        workspace,
        checkpoints.toSorted((a, b) => a.at - b.at),
      ) ?? refuse('A checkpoint is missing, so moss cannot tell what changed.', '!git diff');
    const patches = [...readStates(workspace, changes.keys())].flatMap(([path, now]) => {
      const before = changes.get(path)?.before;
      return before && !isSame(before, now) ? patchOf(workspace, path, before, now) : [];
    });
    for (const patch of patches) session.show(diffView(patch));
    if (patches.length === 0) session.say('No file differs from what it was before moss worked here.');
    if (session.next.startsWith('/diff')) session.next = '';
  },
};
