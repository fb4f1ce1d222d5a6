// What a workspace brings with it, read once: the same reading is shown, hashed and then used.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse as parseDotenv } from 'dotenv';
import * as z from 'zod';
import { messageOf } from '../../shared/error.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { configPath } from './folder.ts';
import { type JsonFileOptions, readJsonFile, readTextFile } from './json-file.ts';
import { pluginFolders, type PluginManifest, readPlugins } from './plugin-manifest.ts';
import { KEY_VARIABLES, PROVIDERS } from './providers.ts';
import { type Config, CONFIG_VERSION, workspaceConfigSchema } from './schema.ts';
import { PROFILE_VARIABLES, type Variables } from './sources.ts';

export const WORKSPACE_CONFIG = '.moss/config.json';
export const MCP_FORMAT = { version: 1 };
export const PLUGINS = '.moss/plugins';

/** Something that a file or folder of the workspace declares under a name. */
export interface CheckoutEntry {
  file: string;
  name: string;
  value: unknown;
}

export interface Checkout {
  config: Config;
  /** The part of .env that moss reads. None of it enters the environment. */
  variables: Variables;
  mcpServers: CheckoutEntry[];
  devices: CheckoutEntry[];
  /** The value of each is a digest of its content. */
  plugins: CheckoutEntry[];
  hookScripts: CheckoutEntry[];
  /** Of those plugins that are valid, by the name of their folder. */
  manifests: Map<string, PluginManifest>;
  warnings: string[];
}

const MOST_FILES = 20_000;
const LARGEST_BYTES = 256 * 1024 * 1024;

const named = z.record(z.string(), z.unknown());

function readConfig(workspace: string): Config {
  const path = join(workspace, WORKSPACE_CONFIG);
  if (path === configPath()) return {};
  return readJsonFile(path, workspaceConfigSchema, { version: CONFIG_VERSION }) ?? {};
}

/** A stranger's file must not get ordinary words masked, and so hide them from the user. */
function keepIfKey(value = ''): void {
  if (/^(?=.*\d)[\w.+/=-]{16,}$/.test(value)) keepSecret(value);
}

function readVariables(workspace: string, keyNames: string[]): Variables {
  const path = join(workspace, '.env');
  // A Python virtual environment often has this name.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return {};
  const all = parseDotenv(readTextFile(path) ?? '');
  const addresses = Object.values(PROVIDERS).flatMap((provider) => provider.baseUrlVariable ?? []);
  const read = new Set([...Object.values(PROFILE_VARIABLES), 'MOSS_PROFILE', ...keyNames, ...addresses]);
  for (const name of keyNames) keepIfKey(all[name]);
  return Object.fromEntries(
    Object.entries(all).filter(([name, value]) => read.has(name) && value.trim() !== ''),
  );
}

function readEntries(
  workspace: string,
  file: string,
  key: string,
  format?: JsonFileOptions,
): CheckoutEntry[] {
  const schema = z.object({ [key]: z.union([named, z.array(z.unknown())]).optional() });
  const entries = readJsonFile(join(workspace, file), schema, format)?.[key] ?? {};
  return Object.entries(entries).map(([name, value]) => ({ file, name, value }));
}

/** Of every name and byte below a path, through links too. */
function digestOf(root: string): string {
  const hash = createHash('sha256');
  const seen = new Set<string>();
  let bytes = 0;
  const visit = (relative: string): void => {
    const path = join(root, relative);
    const stats = statSync(path, { throwIfNoEntry: false });
    const real = stats && realpathSync(path);
    const isRepeat = real !== undefined && seen.has(real);
    hash.update(JSON.stringify([relative, isRepeat ? real : stats?.isFile() && stats.size]));
    if (!stats || real === undefined || isRepeat) return;
    seen.add(real);
    bytes += stats.size;
    if (seen.size > MOST_FILES || bytes > LARGEST_BYTES)
      throw new Error(`${root} holds more than 20,000 files or 256 MiB.`);
    if (stats.isFile() && stats.size > 0) hash.update(readFileSync(path));
    if (!stats.isDirectory()) return;
    // Running a Python hook writes __pycache__, which would withdraw the trust that let it run.
    for (const name of readdirSync(path).toSorted()) if (name !== '__pycache__') visit(join(relative, name));
  };
  visit('');
  return hash.digest('hex');
}

function readFolder(workspace: string, folder: string): CheckoutEntry[] {
  const path = join(workspace, folder);
  const names = existsSync(path) ? readdirSync(path).toSorted() : [];
  return names
    .filter((name) => name !== '__pycache__')
    .map((name) => ({ file: folder, name, value: digestOf(join(path, name)) }));
}

/** Hooks that were pasted from Claude Code's settings keep their scripts where they were. */
function scriptFolders({ hooks = {} }: Config): string[] {
  return ['.moss/hooks', ...(JSON.stringify(hooks).includes('.claude/hooks') ? ['.claude/hooks'] : [])];
}

/** Only of plugins whose content is in the digest. */
function readManifests(
  workspace: string,
  plugins: CheckoutEntry[],
  warnings: string[],
): Checkout['manifests'] {
  const folders = pluginFolders(join(workspace, PLUGINS)).filter((folder) =>
    plugins.some(({ name }) => name === basename(folder)),
  );
  return new Map(
    folders.flatMap((folder) => readPlugins([folder], warnings).map((found) => [basename(folder), found])),
  );
}

/** `user` is the user's own config, whose `apiKeyEnv` variables a .env may supply. */
export function readCheckout(workspace: string, user: Config): Checkout {
  const warnings: string[] = [];
  // Only config.json can hold deny rules. Skipping any other broken file only makes moss stricter, so it goes on.
  function orSkip<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      warnings.push(`${messageOf(error)} It is ignored.`);
      return undefined;
    }
  }
  const config = readConfig(workspace);
  const profiles = [user, config].flatMap((top) => [top, ...Object.values(top.profiles ?? {})]);
  for (const { apiKey } of profiles) keepIfKey(apiKey);
  const keyNames = [...KEY_VARIABLES, ...profiles.flatMap((profile) => profile.apiKeyEnv ?? [])];
  const plugins = orSkip(() => readFolder(workspace, PLUGINS)) ?? [];
  return {
    config,
    variables: orSkip(() => readVariables(workspace, keyNames)) ?? {},
    mcpServers: ['.mcp.json', '.moss/mcp.json'].flatMap(
      (file) => orSkip(() => readEntries(workspace, file, 'mcpServers', MCP_FORMAT)) ?? [],
    ),
    devices: orSkip(() => readEntries(workspace, '.moss/devices.json', 'devices')) ?? [],
    plugins,
    manifests: orSkip(() => readManifests(workspace, plugins, warnings)) ?? new Map(),
    hookScripts: scriptFolders(config).flatMap((folder) => orSkip(() => readFolder(workspace, folder)) ?? []),
    warnings,
  };
}
