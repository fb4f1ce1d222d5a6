// What every tool that changes text has in common: the checks, the preview, and writing all or nothing.
import { accessSync, constants, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { maskSecrets, SECRET_MASK } from '../../../shared/secrets.ts';
import { LARGEST_FILE } from '../../workspace/snapshot.ts';
import type { Tool, ToolResult } from '../../conversation/tool.ts';
import { isEditable, readBytes, replaceFile, type SeenFiles } from './disk.ts';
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
}

const DIFF_TIME_LIMIT_MS = 1000;

function currentText(path: string, seen: SeenFiles): string | undefined {
  const bytes = readBytes(path);
  if (bytes === undefined) return undefined;
  if (!isEditable(bytes)) throw new Error('It is not UTF-8 text, so this edit would garble it.');
  if (seen.hasChanged(path, bytes)) throw new Error('It has changed since you read it. Read it again first.');
  // Replacing by rename would get past a read-only mode.
  accessSync(path, constants.W_OK);
  return bytes.toString();
}

/** Whether a checkpoint can hold this file. */
function isSaved(workspace: string, path: string, text: string): boolean {
  return (
    !isAbsolute(displayPath(workspace, path)) &&
    Buffer.byteLength(text) <= LARGEST_FILE &&
    maskSecrets(text) === text
  );
}

function plan(edits: FileEdit[], workspace: string, seen: SeenFiles): Change[] {
  const changes = new Map<string, Change>();
  for (const edit of edits) {
    const path = resolvePath(workspace, edit.path);
    try {
      const earlier = changes.get(path);
      const before = earlier ? earlier.before : currentText(path, seen);
      const after = edit.apply(earlier ? earlier.after : before);
      if (before && after?.includes(SECRET_MASK) && maskSecrets(before) !== before) {
        throw new Error(
          `It holds a secret that you see as ${SECRET_MASK}, and this would lose it. Edit around it.`,
        );
      }
      if (edit.replacesAll && before && after !== undefined)
        refuseLoss(before, after, seen.linesOf(path), isSaved(workspace, path, before));
      changes.set(path, { path, before, after });
    } catch (error) {
      throw new Error(`${displayPath(workspace, path)} was not changed. ${messageOf(error)}`, {
        cause: error,
      });
    }
  }
  return [...changes.values()];
}

function put(path: string, text: string | undefined): void {
  if (text === undefined) rmSync(path, { force: true });
  else replaceFile(path, text);
}

function commit(changes: Change[], seen: SeenFiles): void {
  const done: Change[] = [];
  try {
    // Deletions go last, since taking one back would not bring back the file's mode.
    for (const change of changes.toSorted((a, b) => +(a.after === undefined) - +(b.after === undefined))) {
      put(change.path, change.after);
      done.push(change);
    }
  } catch (error) {
    for (const change of done) put(change.path, change.before);
    throw error;
  }
  for (const { path, before = '', after } of changes) {
    const old = new Set(linesOf(before));
    seen.remember(
      path,
      after,
      linesOf(after ?? '').filter((line) => !old.has(line)),
    );
  }
}

async function diffOf(changes: Change[], workspace: string): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { context: 3, timeout: DIFF_TIME_LIMIT_MS, headerOptions: FILE_HEADERS_ONLY };
  return changes
    .map(({ path, before = '', after = '' }) => {
      const name = displayPath(workspace, path);
      const diff = createTwoFilesPatch(name, name, before, after, undefined, undefined, options);
      return diff ?? `--- ${name}\n+++ ${name}\n(too many changes to show)\n`;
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
    preview: async (input, { workspace }) => diffOf(plan(await edits(input), workspace, seen), workspace),
    async run(input, { workspace }): Promise<ToolResult> {
      const changes = plan(await edits(input), workspace, seen);
      commit(changes, seen);
      const summary = changes.map((change) => describe(change, workspace)).join(', ');
      return { text: `${summary}.`, summary, diff: await diffOf(changes, workspace) };
    },
  };
}
