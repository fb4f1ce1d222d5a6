// The difference between two stored states of a file. It needs no git.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { loadObject } from './objects.ts';
import type { FileState } from './file-states.ts';

const PATIENCE_MS = 2000;

function textOf(workspace: string, state: FileState): string | undefined {
  if (state.kind === 'absent') return '';
  if (state.kind === 'link') return `link to ${state.target}\n`;
  const bytes = state.kind === 'file' ? loadObject(workspace, state.object) : undefined;
  if (!bytes) return undefined;
  // A stray NUL or a comment in another encoding must not hide source code from its reader.
  const text = bytes.toString();
  const odd = text.length - text.replaceAll(/[\0\uFFFD]/g, '').length;
  const isText = odd * 10 < text.length || !bytes.includes(0);
  return isText ? text.replaceAll('\0', '␀') : undefined;
}

export function patchOf(
  workspace: string,
  path: string,
  before: FileState,
  after: FileState,
  context = 3,
): string {
  const name = path + (before.kind === 'absent' ? ' (new)' : after.kind === 'absent' ? ' (deleted)' : '');
  const [old, now] = [textOf(workspace, before), textOf(workspace, after)];
  const options = { context, headerOptions: FILE_HEADERS_ONLY, timeout: PATIENCE_MS };
  const patch =
    old === undefined || now === undefined
      ? undefined
      : createTwoFilesPatch('a', 'b', old, now, undefined, undefined, options);
  return `+++ ${JSON.stringify(name).slice(1, -1)}\n${patch?.replace(/^--- a\n\+\+\+ b\n/, '') ?? '(changed, and not shown: binary, large or secret)'}`;
}
