// Imports Claude Code's files that hold only text. Anything that runs code or grants permission is only listed.
import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { configDir } from '../../config/folder.ts';
import { readJsonFile } from '../../config/json-file.ts';
import { isWithin } from '../../policy/paths.ts';
import { DOCUMENT_KINDS, type DocumentKind } from '../../extensions/documents.ts';
import { listFiles, type MarkdownOptions } from '../../extensions/markdown-files.ts';

/** One command, rule or agent, the user's instructions, or a skill with all of its files. */
export interface ImportItem {
  kind: string;
  from: string;
  to: string;
  /** Something is there already, so it is left alone. */
  exists: boolean;
  /** Below `from`; one empty path where that is a file. */
  files: string[];
}

export interface ImportPlan {
  items: ImportItem[];
  /** What could run or permit something, and how a user who wants it gets it. */
  leftOut: { what: string; file: string; advice: string }[];
  problems: string[];
}

const NEVER_IMPORTED = [
  ['hooks', 'hooks', 'Copy the "hooks" that you want into config.json: the format is the same.'],
  ['permissions', 'permission rules', 'moss permissions add allow|ask|deny RULE'],
  ['mcpServers', 'MCP servers', 'moss mcp add'],
  ['enabledPlugins', 'plugins', 'moss plugin install FOLDER'],
] as const;

const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

function item(kind: string, from: string, to: string, files = ['']): ImportItem {
  return { kind, from, to, exists: isTaken(to), files };
}

/** A checkout can make .moss/skills a link to the user's own folder. */
function staysWithin(path: string, folder: string): boolean {
  if (!isTaken(path)) return staysWithin(dirname(path), folder);
  return existsSync(path) && isWithin(realpathSync(path), folder);
}

function itemsOf(kind: DocumentKind, source: string, target: string, reading: MarkdownOptions): ImportItem[] {
  const [from, to] = [join(source, kind), join(target, kind)];
  const files = listFiles(from, reading, (names) => names.filter((name) => name !== '.git'));
  const tops =
    kind === 'skills'
      ? [...new Set(files.map(([top = '']) => top))]
      : files.map((steps) => join(...steps)).filter((path) => /\.mdc?$/i.test(path));
  return tops
    .filter((top) => !top.startsWith('.'))
    .map((top) => {
      const own =
        kind === 'skills'
          ? files.filter(([first]) => first === top).map(([, ...rest]) => rest.join('/'))
          : undefined;
      return item(kind.slice(0, -1), join(from, top), join(to, top), own);
    })
    .filter(({ from: path, to: copy, files: own }) => {
      const { within, problems } = reading;
      if (within === undefined) return true;
      // A link named x.md must not become a real x.md that holds a .env.
      const hasLinks = own.some((file) => lstatSync(join(path, file)).isSymbolicLink());
      const isSafe = !hasLinks && staysWithin(copy, within);
      if (!isSafe) problems.push(`Skipped ${path}: it, or the place for its copy, is a link.`);
      return isSafe;
    });
}

function leftOutOf(file: string, problems: string[]): ImportPlan['leftOut'] {
  try {
    const settings = readJsonFile(file, z.record(z.string(), z.unknown())) ?? {};
    return NEVER_IMPORTED.filter(([key]) => Object.keys(settings[key] ?? {}).length > 0).map(
      ([, what, advice]) => ({ what, file, advice }),
    );
  } catch (error) {
    problems.push(messageOf(error));
    return [];
  }
}

/** It changes nothing. */
export function planImport(workspace: string): ImportPlan {
  const problems: string[] = [];
  const { CLAUDE_CONFIG_DIR: moved } = process.env;
  const [user, project] = [moved ? resolve(moved) : join(homedir(), '.claude'), join(workspace, '.claude')];
  const isHome = existsSync(user) && realpathSync(user) === project;
  const instructions = join(user, 'CLAUDE.md');
  const items = [
    ...(existsSync(instructions) ? [item('instructions', instructions, join(configDir(), 'AGENTS.md'))] : []),
    ...DOCUMENT_KINDS.flatMap((kind) => itemsOf(kind, user, configDir(), { problems })),
    ...(isHome ? [] : DOCUMENT_KINDS).flatMap((kind) =>
      itemsOf(kind, project, join(workspace, '.moss'), { within: workspace, problems }),
    ),
  ];
  const settings = new Set([
    join(user, 'settings.json'),
    join(moved ? user : homedir(), '.claude.json'),
    join(project, 'settings.json'),
    join(project, 'settings.local.json'),
  ]);
  return { items, leftOut: [...settings].flatMap((file) => leftOutOf(file, problems)), problems };
}

/** It never overwrites, not even what has appeared since the plan was made. */
export function applyImport({ items }: ImportPlan): void {
  for (const { from, to, files } of items.filter(({ exists }) => !exists)) {
    for (const file of files) {
      mkdirSync(dirname(join(to, file)), { recursive: true, mode: 0o700 });
      copyFileSync(join(from, file), join(to, file), constants.COPYFILE_EXCL);
    }
  }
}
