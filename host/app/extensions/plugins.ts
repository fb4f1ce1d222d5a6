// Plugins are installed by copying, so that later changes to the source run nothing unseen.
import { copyFileSync, existsSync, lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { PLUGINS } from '../../config/checkout.ts';
import { configDir } from '../../config/folder.ts';
import { hideSecret } from '../../config/grants.ts';
import { pluginFolders, type PluginManifest, readPluginManifest } from '../../config/plugin-manifest.ts';
import type { Settings } from '../../config/settings.ts';
import { DOCUMENT_KINDS } from '../../extensions/documents.ts';
import { describeHook } from '../../extensions/hooks/hook.ts';
import { loadPlugin } from '../../extensions/load.ts';
import { listFiles } from '../../extensions/markdown-files.ts';
import type { Plugin } from '../../extensions/plugin.ts';

/** `.moss` may be the very folder that the copy goes to. */
const LEFT_OUT = new Set(['.git', '.moss', '__pycache__']);
const MOST_FILES = 20_000;

export interface Examined {
  manifest: PluginManifest;
  plugin: Plugin;
  /** Its parts that would be skipped. */
  problems: string[];
}

/** Runs nothing of it. `path` is the plugin's folder, or its plugin.json. Throws if it cannot be loaded at all. */
export async function examinePlugin(path: string): Promise<Examined> {
  const problems: string[] = [];
  try {
    const manifest = readPluginManifest(
      resolve(path).replace(/([\\/]\.claude-plugin)?[\\/]plugin\.json$/, ''),
    );
    return { manifest, plugin: await loadPlugin(manifest, problems), problems };
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    throw new MossError(Exit.usage, error.message, {
      next: 'docs/extensions.md shows the format.',
      cause: error,
    });
  }
}

/** An installed copy has no .git. A folder with one is the user's own, and may hold the only copy of their work. */
function refuseRepository(folder: string): void {
  if (!existsSync(join(folder, '.git')) || lstatSync(folder).isSymbolicLink()) return;
  refuse(
    `${folder} is a git repository that moss did not put there, so it stays.`,
    'Move or delete the folder yourself.',
  );
}

/** `parent` is a plugins folder. The plugin appears there whole or not at all. Returns its folder. */
export function installPlugin({ manifest }: Examined, parent: string, { replace = false } = {}): string {
  const { folder, name } = manifest;
  const target = join(parent, name);
  if (existsSync(target) && !replace) refuse(`${target} is there already.`, 'Add --force to replace it.');
  refuseRepository(target);
  const problems: string[] = [];
  const files = listFiles(folder, { within: folder, problems, most: MOST_FILES }, (names) =>
    names.filter((entry) => !LEFT_OUT.has(entry)),
  );
  if (problems.length > 0)
    refuse(`The plugin cannot be copied whole, so it is not installed.\n${problems.join('\n')}`);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const stage = mkdtempSync(join(parent, '.installing-'));
  try {
    for (const steps of files) {
      const copy = join(stage, 'new', ...steps);
      mkdirSync(dirname(copy), { recursive: true });
      copyFileSync(join(folder, ...steps), copy);
    }
    if (existsSync(target)) renameSync(target, join(stage, 'old'));
    renameSync(join(stage, 'new'), target);
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
  return target;
}

export interface Installed {
  /** The folder's name, if the plugin is not valid. */
  name: string;
  folder: string;
  manifest?: PluginManifest;
}

function installedPlugins(parent: string): Installed[] {
  return pluginFolders(parent).map((folder) => {
    try {
      const manifest = readPluginManifest(folder);
      return { name: manifest.name, folder, manifest };
    } catch {
      // Loading the settings names the cause.
      return { name: basename(folder), folder };
    }
  });
}

/** Returns the folder that is gone. Of a plugin that was linked there, only the link goes. */
export function removePlugin(name: string, parent: string): string {
  const all = installedPlugins(parent);
  const found = all.find((plugin) => plugin.name.toLowerCase() === name.trim().toLowerCase());
  if (!found) {
    const names = all.map((plugin) => plugin.name);
    refuse(
      `There is no plugin "${name}" in ${parent}.${didYouMean(name, names)}`,
      "moss plugin list. For one of the workspace's, add --workspace.",
    );
  }
  refuseRepository(found.folder);
  rmSync(found.folder, { recursive: true });
  return found.folder;
}

/** Where a workspace's plugins are, or without one the user's. */
export function pluginsFolder(workspace?: string): string {
  return workspace === undefined ? join(configDir(), 'plugins') : join(workspace, PLUGINS);
}

/** A row of kind, name and description for all that it holds, with each command that it can run in full. */
export function partsOf({ manifest, plugin }: Examined): string[][] {
  return [
    ['plugin', [manifest.name, manifest.version].filter(Boolean).join(' '), manifest.description ?? ''],
    ...(plugin.prompt ? [['prompt', `${plugin.prompt.length} characters`, '']] : []),
    ...DOCUMENT_KINDS.flatMap((kind) =>
      (plugin[kind] ?? []).map(({ name, description }) => [kind.slice(0, -1), name, description]),
    ),
    ...(plugin.hooks ?? []).map((hook) => [
      'hook',
      [hook.event, hook.matcher].filter(Boolean).join(' '),
      describeHook(hook),
    ]),
    ...Object.entries(manifest.mcpServers).map(([name, server]) => [
      'MCP server',
      name,
      JSON.stringify(server, hideSecret),
    ]),
  ];
}

export interface ListedPlugin {
  name: string;
  version: string | null;
  description: string | null;
  scope: 'user' | 'workspace';
  state: 'on' | 'off' | 'invalid';
  folder: string;
}

/** The user's plugins and the workspace's, and whether each is in force. */
export function listPlugins({ workspace, plugins }: Settings): ListedPlugin[] {
  const inForce = new Set(plugins.map(({ folder }) => folder));
  return (['user', 'workspace'] as const).flatMap((scope) =>
    installedPlugins(pluginsFolder(scope === 'workspace' ? workspace : undefined)).map(
      ({ name, folder, manifest }) => ({
        name,
        version: manifest?.version ?? null,
        description: manifest?.description ?? null,
        scope,
        state: !manifest ? 'invalid' : inForce.has(manifest.folder) ? 'on' : 'off',
        folder,
      }),
    ),
  );
}
