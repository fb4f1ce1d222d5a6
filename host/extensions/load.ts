// From the folders to plugins. Whatever can run comes from the settings, which hold back what is not trusted.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { WORKSPACE_CONFIG } from '../config/checkout.ts';
import { configDir, configPath } from '../config/folder.ts';
import type { PluginManifest } from '../config/plugin-manifest.ts';
import type { Settings } from '../config/settings.ts';
import { BUILT_IN_SKILLS } from './built-in-skills.ts';
import { type DocumentKind, readDocuments } from './documents.ts';
import { parseHooks } from './hooks/declared.ts';
import type { Hook } from './hooks/hook.ts';
import { combine, type Extensions, type Plugin } from './plugin.ts';

const WORKSPACE_FOLDERS = ['.moss', '.agents', '.claude'];
const PLUGIN_ROOT = /\$\{(?:MOSS|CLAUDE)_PLUGIN_ROOT\}/g;

function serversOf({ mcpServers, folder }: PluginManifest): Record<string, unknown> {
  return JSON.parse(JSON.stringify(mcpServers), (_, value: unknown) =>
    typeof value === 'string' ? value.replaceAll(PLUGIN_ROOT, () => folder) : value,
  );
}

/** The MCP servers of the plugins in force, for a caller that needs nothing else of them. */
export function pluginServers({ plugins }: Pick<Settings, 'plugins'>): Record<string, unknown> {
  return combine(
    plugins.map((plugin) => ({ name: plugin.name, mcpServers: serversOf(plugin) })),
    [],
  ).mcpServers;
}

function hooksOfPlugin({ hooks, folder }: PluginManifest, problems: string[]): Hook[] {
  return hooks
    .flatMap((declared) => parseHooks(declared, folder, problems))
    .map((hook) => ({ ...hook, pluginRoot: folder }));
}

/** Its skills, commands, rules and agents are named `plugin:name`. */
export async function loadPlugin(manifest: PluginManifest, problems: string[]): Promise<Plugin> {
  const { name, folder, prompt } = manifest;
  const documents = await readDocuments(
    (kind) => manifest.places[kind],
    { within: folder, problems },
    `${name}:`,
  );
  const placed = <T extends { body: string }>(items: T[]): T[] =>
    items.map((item) => ({ ...item, body: item.body.replaceAll(PLUGIN_ROOT, () => folder) }));
  return {
    name,
    prompt,
    skills: placed(documents.skills),
    commands: placed(documents.commands),
    rules: placed(documents.rules),
    agents: placed(documents.agents),
    hooks: hooksOfPlugin(manifest, problems),
    mcpServers: serversOf(manifest),
  };
}

/** The user's, the workspace's and then the plugins'. Throws if one is not valid. */
export function loadHooks({ workspace, inputs, plugins }: Settings, problems: string[]): Hook[] {
  return [
    ...parseHooks(inputs.user.hooks ?? {}, configPath(), problems),
    ...parseHooks(inputs.workspace.hooks ?? {}, join(workspace, WORKSPACE_CONFIG), problems),
    ...plugins.flatMap((manifest) => hooksOfPlugin(manifest, problems)),
  ];
}

function userPlaces(kind: DocumentKind): string[] {
  return [join(configDir(), kind), ...(kind === 'skills' ? [join(homedir(), '.agents/skills')] : [])];
}

/**
 * Loads every active extension, with a program's own `plugins` first. The user's folder comes before the
 * workspace, so that a checkout cannot replace one of the user's commands. Throws if a hook is not valid.
 */
export async function loadExtensions(settings: Settings, plugins: Plugin[] = []): Promise<Extensions> {
  const { workspace } = settings;
  const problems: string[] = [];
  const workspacePlaces = (kind: DocumentKind): string[] =>
    WORKSPACE_FOLDERS.map((folder) => join(workspace, folder, kind));
  const all: Plugin[] = [
    ...plugins,
    { name: 'settings', hooks: loadHooks(settings, problems) },
    { name: 'user', ...(await readDocuments(userPlaces, { problems })) },
    { name: 'workspace', ...(await readDocuments(workspacePlaces, { within: workspace, problems })) },
  ];
  for (const manifest of settings.plugins) all.push({ ...(await loadPlugin(manifest, problems)), hooks: [] });
  return combine([...all, { name: 'moss', skills: BUILT_IN_SKILLS }], problems);
}
