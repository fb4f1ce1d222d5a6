import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readFile, stat } from 'node:fs/promises';
import * as z from 'zod';
import { filterFor } from '../../../shared/globs.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { plural } from '../../../shared/text.ts';
import { withinTime } from '../../../shared/time-limit.ts';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../conversation/tool.ts';
import type { Effect } from '../../policy/effect.ts';
import { filesUnder } from '../../workspace/walk.ts';
import { isBinary, LARGEST_FILE_BYTES } from './disk.ts';
import { decodeFile } from './encoding.ts';
import { displayPath, resolvePath } from './path.ts';

const MOST_NAMES = 500;
const MOST_LINES = 200;
const LINE_CHARACTERS = 300;

const reads = (path: string | undefined, { workspace }: ToolContext): Effect[] => [
  { kind: 'read', path: resolvePath(workspace, path ?? '.') },
];

function listing(lines: string[], most: number, noun: string): ToolResult {
  const more = lines.length > most ? [`[Stopped at ${most}. Narrow the search.]`] : [];
  const summary = lines.length > most ? `over ${most} ${noun}s` : plural(lines.length, noun);
  return { text: [...lines.slice(0, most), ...more].join('\n') || 'Nothing found.', summary };
}

/** A glob with no slash matches a name at any depth. */
async function findFiles(workspace: string, path: string, glob: string): Promise<string[]> {
  const root = resolvePath(workspace, path);
  if (statSync(root).isFile()) return [root];
  const matching = filterFor([glob], { dot: true, basename: !glob.includes('/') });
  const files = await filesUnder(workspace, root);
  return matching(files.map((file) => displayPath(root, file))).map((path) => join(root, path));
}

function matchingIndexes(pattern: RegExp, lines: string[]): number[] {
  return withinTime('The pattern backtracks too much, and', () =>
    lines.flatMap((line, index) => (pattern.test(line) ? [index] : [])),
  );
}

async function searchableLines(path: string): Promise<string[]> {
  try {
    if ((await stat(path)).size > LARGEST_FILE_BYTES) return [];
    const bytes = await readFile(path);
    // Masked first, or a pattern could spell a secret out by trial.
    return isBinary(bytes) ? [] : maskSecrets(decodeFile(bytes).shown).split(/\r?\n/);
  } catch {
    // One file that vanished, or is not ours to read, does not spoil the search.
    return [];
  }
}

function excerpt(name: string, lines: string[], hits: number[], around: number): string[] {
  const shown = new Set(
    hits.flatMap((hit) => Array.from({ length: 2 * around + 1 }, (_, i) => hit - around + i)),
  );
  return [...shown]
    .filter((index) => index in lines)
    .map((index) => {
      const mark = hits.includes(index) ? ':' : '-';
      return `${name}${mark}${index + 1}${mark}${lines[index]?.slice(0, LINE_CHARACTERS)}`;
    });
}

const grep = defineTool({
  name: 'grep',
  description: 'Search file contents with a JavaScript regular expression. Skips what git ignores.',
  input: z.object({
    pattern: z.string(),
    path: z.string().optional(),
    glob: z.string().min(1).optional(),
    ignore_case: z.boolean().optional(),
    context: z.int().min(0).max(20).optional(),
    files_only: z.boolean().optional(),
  }),
  effects: ({ path }, context) => reads(path, context),
  async run(input, context) {
    const pattern = new RegExp(input.pattern, input.ignore_case ? 'i' : '');
    const [most, noun] = input.files_only ? [MOST_NAMES, 'file'] : [MOST_LINES, 'line'];
    const found: string[] = [];
    for (const path of await findFiles(context.workspace, input.path ?? '.', input.glob ?? '*')) {
      context.signal.throwIfAborted();
      if (found.length > most) break;
      const lines = await searchableLines(path);
      const hits = matchingIndexes(pattern, lines).slice(0, MOST_LINES + 1);
      if (hits.length === 0) continue;
      // A file that a rule keeps from read_file is kept from here too.
      const isAllowed = await context.authorize({ kind: 'read', path }).then(
        () => true,
        () => false,
      );
      const name = displayPath(context.workspace, path);
      if (isAllowed)
        found.push(...(input.files_only ? [name] : excerpt(name, lines, hits, input.context ?? 0)));
    }
    return listing(found, most, noun);
  },
});

const glob = defineTool({
  name: 'glob',
  description: 'Find files by a glob such as src/**/*.py. Skips what git ignores.',
  input: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
  effects: ({ path }, context) => reads(path, context),
  async run({ pattern, path = '.' }, { workspace }) {
    const files = await findFiles(workspace, path, pattern);
    return listing(
      files.map((file) => displayPath(workspace, file)),
      MOST_NAMES,
      'file',
    );
  },
});

const listDir = defineTool({
  name: 'list_dir',
  description: 'List one folder, ignored files too. Folders end in a slash.',
  input: z.object({ path: z.string().optional() }),
  deferred: true,
  effects: ({ path }, context) => reads(path, context),
  async run({ path = '.' }, { workspace }) {
    const entries = readdirSync(resolvePath(workspace, path), { withFileTypes: true });
    return listing(
      entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).sort(),
      MOST_NAMES,
      'name',
    );
  },
});

export const searchTools: Tool[] = [grep, glob, listDir];
