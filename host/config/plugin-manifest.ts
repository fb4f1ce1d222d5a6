// A plugin folder's JSON files. They hold all that it can run, so they are read here, where trust is settled.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { readJsonFile } from './json-file.ts';
import { type DeclaredHooks, hooksSchema } from './schema.ts';

const FORMAT = 1;
const MANIFESTS = ['plugin.json', '.claude-plugin/plugin.json'];

const text = z.string().trim();
const paths = z.union([text, z.array(text)], 'it must be a path, or a list of paths').optional();
const servers = z.record(z.string(), z.record(z.string(), z.unknown()));

/** Both are written with or without the key around them. */
const hooksFile = z.union([z.object({ hooks: hooksSchema }).transform(({ hooks }) => hooks), hooksSchema]);
const serversFile = z.union([
  z.object({ mcpServers: servers }).transform((file) => file.mcpServers),
  servers,
]);

const manifestSchema = z.looseObject({
  schemaVersion: z.int().max(FORMAT, `this moss reads up to ${FORMAT}: upgrade it`).optional(),
  name: z
    .string('it is missing')
    .trim()
    .regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u, 'it must be one word of letters, digits, dots and dashes'),
  version: text.optional(),
  description: text.optional(),
  prompt: text.optional(),
  skills: paths,
  commands: paths,
  rules: paths,
  agents: paths,
  hooks: z.union([paths, hooksFile], 'it must be a path, or lists of hooks by event').optional(),
  mcpServers: z.union([paths, serversFile], 'it must be a path, or servers by name').optional(),
});

export interface PluginManifest {
  /** Absolute, with links resolved, as are the places. */
  folder: string;
  name: string;
  version?: string;
  description?: string;
  prompt?: string;
  places: Record<'skills' | 'commands' | 'rules' | 'agents', string[]>;
  hooks: DeclaredHooks[];
  mcpServers: Record<string, unknown>;
}

function invalid(folder: string, why: string): MossError {
  return new MossError(Exit.config, `The plugin in ${folder} is not valid: ${why}`, {
    next: 'docs/extensions.md shows the format.',
  });
}

/** What the manifest names adds to the usual places. All must lie where the digest of the folder reaches. */
function locate(folder: string, usual: string[], named: string | string[] = []): string[] {
  const wanted = [...usual.filter((path) => existsSync(join(folder, path))), ...[named].flat()];
  const found = wanted.map((written) => {
    const path = resolve(folder, written.replaceAll('\\', '/'));
    if (!existsSync(path)) throw invalid(folder, `it names ${written}, which is not there.`);
    const steps = [path, realpathSync(path)].flatMap((form) => relative(folder, form).split(sep));
    if (steps.includes('..') || steps.includes('__pycache__'))
      throw invalid(folder, `${written} is not among its own files.`);
    return path;
  });
  return [...new Set(found)];
}

function readParts<T extends Record<string, unknown>>(
  folder: string,
  usual: string[],
  written: string | string[] | T | undefined,
  schema: z.ZodType<T>,
): T[] {
  const isPath = written === undefined || typeof written === 'string' || Array.isArray(written);
  const files = locate(folder, usual, isPath ? written : []);
  const parts = [...files.map((file) => readJsonFile(file, schema)), isPath ? undefined : written];
  return parts.filter((part) => part !== undefined);
}

/** Other agents' keys are ignored, but a mistyped `hooks` would drop a guard without a word. */
function refuseTypos(folder: string, keys: string[]): void {
  const known = [...Object.keys(manifestSchema.shape), 'lspServers'];
  for (const key of keys.filter((written) => !known.includes(written))) {
    const guess = didYouMean(key, known);
    if (guess) throw invalid(folder, `unknown key "${key}".${guess}`);
  }
}

/** Throws, with the cause, if it is not valid. */
export function readPluginManifest(path: string): PluginManifest {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw invalid(path, 'it is not a folder.');
  const folder = realpathSync(path);
  const [file] = locate(folder, MANIFESTS);
  const manifest = file === undefined ? undefined : readJsonFile(file, manifestSchema);
  if (!manifest) throw invalid(folder, `it has no ${MANIFESTS.join(' or ')}, or an empty one.`);
  refuseTypos(folder, Object.keys(manifest));
  const { name, version, description, prompt } = manifest;
  const place = (kind: keyof PluginManifest['places']): string[] => locate(folder, [kind], manifest[kind]);
  const serverLists = readParts(folder, ['.mcp.json', 'mcp.json'], manifest.mcpServers, serversFile);
  return {
    folder,
    name,
    version,
    description,
    prompt,
    places: {
      skills: place('skills'),
      commands: place('commands'),
      rules: place('rules'),
      agents: place('agents'),
    },
    hooks: readParts(folder, ['hooks/hooks.json'], manifest.hooks, hooksFile),
    mcpServers: Object.fromEntries(serverLists.flatMap((list) => Object.entries(list))),
  };
}

/** The folders in which installed plugins lie. */
export function pluginFolders(parent: string): string[] {
  const isFolder = (path: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  return (isFolder(parent) ? readdirSync(parent).toSorted() : [])
    .filter((name) => !name.startsWith('.') && name !== '__pycache__')
    .map((name) => join(parent, name))
    .filter(isFolder);
}

/** One that is not valid is named in `warnings`, and left out. */
export function readPlugins(folders: string[], warnings: string[]): PluginManifest[] {
  return folders.flatMap((folder) => {
    try {
      return readPluginManifest(folder);
    } catch (error) {
      warnings.push(`${messageOf(error)} The plugin is skipped.`);
      return [];
    }
  });
}
