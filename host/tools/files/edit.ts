import { lstatSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { defineTool, type Tool } from '../../conversation/tool.ts';
import { changeTool, type FileEdit } from './change.ts';
import type { SeenFiles } from './disk.ts';
import { displayPath, resolveEntry } from './path.ts';
import { behindMark, replace, rewrite, toLineFeeds, type Replacement } from './replace.ts';

export const replacement = z.object({
  path: z.string(),
  old_string: z.string(),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});

export function replacing(edit: Replacement & { path: string }): FileEdit {
  return {
    path: edit.path,
    apply(before) {
      if (before === undefined) throw new Error('It does not exist. Use write_file to create it.');
      return replace(before, edit);
    },
  };
}

/** `a/` and `b/` are git's prefixes, and /dev/null is its name for no file. */
function patchedPath(name: string | undefined): string | undefined {
  return name === undefined || name === '/dev/null' ? undefined : name.replace(/^[ab]\//, '');
}

async function patching(text: string): Promise<FileEdit[]> {
  const { applyPatch, parsePatch } = await import('diff');
  return parsePatch(text).map((patch) => {
    const [from, to] = [patchedPath(patch.oldFileName), patchedPath(patch.newFileName)];
    const path = to ?? from;
    if (path === undefined || patch.hunks.length === 0) {
      throw new Error('This is not a unified diff: each file needs ---, +++ and @@ lines.');
    }
    if (from !== undefined && from !== path) throw new Error('A patch cannot rename a file. Use move_file.');
    return {
      path,
      apply(before) {
        if ((before === undefined) !== (from === undefined)) {
          throw new Error(before === undefined ? 'It does not exist.' : 'It exists already.');
        }
        const after = behindMark(before ?? '', (body) => {
          // Line endings are no part of the match, and come back from the file.
          const hunks = patch.hunks.map((hunk) => ({
            ...hunk,
            lines: hunk.lines.map((line) => line.replace(/\r$/, '')),
          }));
          const patched = applyPatch(toLineFeeds(body), body.includes('\n') ? { ...patch, hunks } : patch);
          if (patched === false)
            throw new Error('A hunk does not match it. Read it, and make the patch again.');
          if (to === undefined && patched !== '') throw new Error('It holds more than the patch deletes.');
          return rewrite(body, patched);
        });
        return to === undefined ? undefined : after;
      },
    };
  });
}

/** Moving a folder changes each path inside it, and any of them may be protected. */
function pathsInside(path: string): string[] {
  const isFolder = lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
  return ['', ...(isFolder ? readdirSync(path, { recursive: true, encoding: 'utf8' }) : [])];
}

const moveFile = defineTool({
  name: 'move_file',
  description: 'Move or rename a file or folder. Never overwrites.',
  input: z.object({ from: z.string(), to: z.string() }),
  deferred: true,
  effects(input, { workspace }) {
    const [from, to] = [resolveEntry(workspace, input.from), resolveEntry(workspace, input.to)];
    return pathsInside(from).flatMap((inner) => [
      // A file that may not be read must not become readable under another name.
      { kind: 'read' as const, path: join(from, inner) },
      { kind: 'write' as const, path: join(from, inner) },
      { kind: 'write' as const, path: join(to, inner) },
    ]);
  },
  async run(input, { workspace }) {
    const [from, to] = [resolveEntry(workspace, input.from), resolveEntry(workspace, input.to)];
    if (!lstatSync(from, { throwIfNoEntry: false })) throw new Error(`${input.from} does not exist.`);
    if (lstatSync(to, { throwIfNoEntry: false })) throw new Error(`${input.to} exists already.`);
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
    const summary = `Moved ${displayPath(workspace, from)} to ${displayPath(workspace, to)}`;
    return { text: `${summary}.`, summary };
  },
});

export function editTools(seen: SeenFiles): Tool[] {
  return [
    changeTool(seen, {
      name: 'write_file',
      description: 'Create a file, or replace all of it.',
      input: z.object({ path: z.string(), content: z.string() }),
      edits: ({ path, content }) => [
        { path, replacesAll: true, apply: (before = '') => rewrite(before, content) },
      ],
    }),
    changeTool(seen, {
      name: 'edit_file',
      description: 'Replace exact text in a file. old_string must occur once, unless replace_all is set.',
      input: replacement,
      edits: (edit) => [replacing(edit)],
    }),
    changeTool(seen, {
      name: 'multi_edit',
      description: 'Several exact replacements, in order, in one file or many. All are made, or none.',
      input: z.object({ edits: z.array(replacement).min(1) }),
      deferred: true,
      edits: ({ edits }) => edits.map(replacing),
    }),
    changeTool(seen, {
      name: 'apply_patch',
      description: 'Apply a unified diff, which may create, change and delete files. All of it, or none.',
      input: z.object({ patch: z.string().min(1) }),
      deferred: true,
      edits: ({ patch }) => patching(patch),
    }),
    moveFile,
  ];
}
