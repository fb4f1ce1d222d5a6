// What every tool that changes text has in common: the checks, the preview, and writing all or nothing.
import { accessSync, constants, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { maskSecrets, SECRET_MASK } from '../../../shared/secrets.ts';
import { LARGEST_FILE } from '../../workspace/snapshot.ts';
import type { Tool, ToolContext, ToolResult } from '../../conversation/tool.ts';
import { lastEntry } from '../../ledger/events.ts';
import { isBinary, readBytes, replaceFile, type SeenFiles } from './disk.ts';
import { type Decoded, decodeFile, NEW_FILE, withoutStandIns } from './encoding.ts';
import { linesOf, refuseLoss } from './losses.ts';
import { displayPath, resolvePath } from './path.ts';

/** Text in, text out. `undefined` is a file that does not exist. */
export interface FileEdit {
  path: string;
  apply: (before: string | undefined) => string | undefined;
  /** Set when the edit replaces text without quoting it, as a write of the whole file does. */
  replacesAll?: boolean;
}

interface Change {
  path: string;
  before: string | undefined;
  after: string | undefined;
  oldBytes: Buffer | undefined;
  bytes: Buffer | undefined;
}

const DIFF_TIME_LIMIT_MS = 1000;

function currentBytes(path: string, seen: SeenFiles): Buffer | undefined {
  const bytes = readBytes(path);
  if (bytes === undefined) return undefined;
  if (seen.hasChanged(path, bytes)) throw new Error('It has changed since you read it. Read it again first.');
  // Replacing by rename would get past a read-only mode.
  accessSync(path, constants.W_OK);
  return bytes;
}

/** What an edit makes of a file's bytes, wherever the file is. */
export function applyEdit(edit: FileEdit, bytes: Buffer | undefined): Omit<Change, 'path' | 'oldBytes'> {
  if (bytes && isBinary(bytes)) throw new Error('It is not UTF-8 text, so this edit would garble it.');
  const {
    text: before,
    encode,
    note,
  }: Partial<Decoded> & typeof NEW_FILE = bytes ? decodeFile(bytes) : NEW_FILE;
  if (note && edit.replacesAll)
    throw new Error('It is not UTF-8 text, so this would garble it. Use edit_file.');
  let after: string | undefined;
  try {
    after = edit.apply(before);
  } catch (error) {
    throw note ? new Error(`${messageOf(error)} ${note}`, { cause: error }) : error;
  }
  if (before && after?.includes(SECRET_MASK) && maskSecrets(before) !== before)
    throw new Error(
      `It holds a secret that you see as ${SECRET_MASK}, and this would lose it. Edit around it.`,
    );
  return { before, after, bytes: after === undefined ? undefined : encode(after) };
}

/** Whether a checkpoint can hold this file. None is taken of a workspace that is too large. */
function isSaved({ workspace, run }: ToolContext, path: string, text: string): boolean {
  return (
    lastEntry(run.entries, 'checkpoint')?.snapshot !== null &&
    !isAbsolute(displayPath(workspace, path)) &&
    Buffer.byteLength(text) <= LARGEST_FILE &&
    maskSecrets(text) === text
  );
}

function plan(edits: FileEdit[], context: ToolContext, seen: SeenFiles): Change[] {
  const { workspace } = context;
  const changes = new Map<string, Change>();
  for (const edit of edits) {
    const path = resolvePath(workspace, edit.path);
    try {
      const earlier = changes.get(path);
      const oldBytes = earlier ? earlier.oldBytes : currentBytes(path, seen);
      const edited = applyEdit(edit, earlier ? earlier.bytes : oldBytes);
      const { before } = earlier ?? edited;
      if (edit.replacesAll && before && edited.after !== undefined)
        refuseLoss(before, edited.after, seen.linesOf(path), isSaved(context, path, before));
      changes.set(path, { ...edited, path, before, oldBytes });
    } catch (error) {
      throw new Error(`${displayPath(workspace, path)} was not changed. ${messageOf(error)}`, {
        cause: error,
      });
    }
  }
  return [...changes.values()];
}

function put(path: string, bytes: Buffer | undefined): void {
  if (bytes === undefined) rmSync(path, { force: true });
  else replaceFile(path, bytes);
}

function commit(changes: Change[], seen: SeenFiles): void {
  const done: Change[] = [];
  try {
    // Deletions go last, since taking one back would not bring back the file's mode.
    for (const change of changes.toSorted((a, b) => +(a.after === undefined) - +(b.after === undefined))) {
      put(change.path, change.bytes);
      done.push(change);
    }
  } catch (error) {
    for (const change of done) put(change.path, change.oldBytes);
    throw error;
  }
  for (const { path, before = '', after, bytes } of changes) {
    const old = new Set(linesOf(before));
    seen.remember(
      path,
      bytes,
      linesOf(after ?? '').filter((line) => !old.has(line)),
    );
  }
}

export async function diffOf(
  changes: Pick<Change, 'path' | 'before' | 'after'>[],
  workspace: string,
): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { context: 3, timeout: DIFF_TIME_LIMIT_MS, headerOptions: FILE_HEADERS_ONLY };
  return changes
    .map(({ path, before = '', after = '' }) => {
      const name = displayPath(workspace, path);
      const diff = createTwoFilesPatch(name, name, before, after, undefined, undefined, options);
      return diff !== undefined
        ? withoutStandIns(diff)
        : `--- ${name}\n+++ ${name}\n(too many changes to show)\n`;
    })
    .join('');
}

function describe({ path, before, after }: Change, workspace: string): string {
  const verb = before === undefined ? 'Created' : after === undefined ? 'Deleted' : 'Changed';
  return `${verb} ${displayPath(workspace, path)}`;
}

export function changeTool<Input>(
  seen: SeenFiles,
  {
    edits,
    ...tool
  }: {
    name: string;
    description: string;
    input: z.ZodType<Input>;
    deferred?: boolean;
    edits: (input: Input) => FileEdit[] | Promise<FileEdit[]>;
  },
): Tool<Input> {
  return {
    ...tool,
    effects: async (input, { workspace }) =>
      (await edits(input)).map(({ path }) => ({ kind: 'write', path: resolvePath(workspace, path) })),
    preview: async (input, context) => diffOf(plan(await edits(input), context, seen), context.workspace),
    async run(input, context): Promise<ToolResult> {
      const { workspace } = context;
      const changes = plan(await edits(input), context, seen);
      commit(changes, seen);
      const summary = changes.map((change) => describe(change, workspace)).join(', ');
      return { text: `${summary}.`, summary, diff: await diffOf(changes, workspace) };
    },
  };
}
