import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { type Checkout, readCheckout } from './checkout.ts';
import { configDir, configPath } from './folder.ts';
import { isLooser, listGrants, modeAskedBy } from './grants.ts';
import { readJsonFile } from './json-file.ts';
import { pluginFolders, type PluginManifest, readPlugins } from './plugin-manifest.ts';
import { type Config, CONFIG_VERSION, configSchema, type Mode, type Price } from './schema.ts';
import { keepKeysSecret } from './secrets.ts';
import type { Inputs, ModelFlags } from './sources.ts';
import { type Trust, trustOf } from './trust.ts';

export interface RetrySettings {
  /** Tries after the first. */
  max: number;
  firstDelayMs: number;
  idleTimeoutMs: number;
}

/** The settings in force in one workspace. Those that still wait for the user's trust are only in `trust.heldBack`. */
export interface Settings {
  workspace: string;
  /** Which model to use is settled by `createModel`, so that a command that needs none never fails for it. */
  inputs: Inputs;
  permissions: { mode: Mode; allow: string[]; ask: string[]; deny: string[] };
  webSearch: Config['webSearch'];
  /** By event: the user's, then the workspace's. */
  hooks: NonNullable<Config['hooks']>;
  /** The workspace's, by name, as they are written. */
  mcpServers: Record<string, unknown>;
  /** The user's, then the workspace's. Of two with one name, the first. */
  plugins: PluginManifest[];
  prices: Map<string, Price>;
  retry: RetrySettings;
  trust: Trust;
  /** For the user: files that were skipped, and the like. */
  warnings: string[];
}

export function readUserConfig(): Config {
  return readJsonFile(configPath(), configSchema, { version: CONFIG_VERSION }) ?? {};
}

/** An editor, or a copy from another machine, leaves a file that everyone can read. */
function closeToOthers(user: Config): string[] {
  const path = configPath();
  const holdsKey = [user, ...Object.values(user.profiles ?? {})].some((profile) => profile.apiKey);
  if (!holdsKey || process.platform === 'win32' || (statSync(path).mode & 0o077) === 0) return [];
  try {
    chmodSync(path, 0o600);
    return [];
  } catch {
    return [`${path} holds a key, and other users can read it. moss could not make its mode 0600.`];
  }
}

/**
 * A workspace may always make the rules stricter. `granted` is its config, which counts in full only once it is
 * trusted.
 */
function permissionsOf(user: Config, checkout: Checkout, granted: Config): Settings['permissions'] {
  const { mode = 'full', allow = [], ask = [], deny = [] } = user.permissions ?? {};
  const asked = checkout.config.permissions ?? {};
  const wanted = modeAskedBy(checkout.config, mode) ?? mode;
  return {
    mode: modeAskedBy(granted, mode) ?? (isLooser(mode, wanted) ? wanted : mode),
    allow: [...allow, ...(granted.permissions?.allow ?? [])],
    ask: [...ask, ...(asked.ask ?? [])],
    deny: [...deny, ...(asked.deny ?? [])],
  };
}

function hooksOf({ hooks: first = {} }: Config, { hooks: second = {} }: Config): Settings['hooks'] {
  const all = [...Object.entries(first), ...Object.entries(second)];
  return Object.fromEntries(
    all.map(([event]) => [event, all.flatMap(([name, list]) => (name === event ? list : []))]),
  );
}

function retryOf(user: Config, granted: Config): RetrySettings {
  const { max = 6, firstDelay = 500, idleTimeout = 240_000 } = { ...user.retry, ...granted.retry };
  const variable = process.env.MOSS_MAX_RETRIES?.trim();
  if (variable && !/^(\d\d?|100)$/.test(variable)) {
    throw new MossError(Exit.config, 'MOSS_MAX_RETRIES must be a whole number from 0 to 100.', {
      next: 'Correct it, or unset it.',
    });
  }
  return { max: variable ? Number(variable) : max, firstDelayMs: firstDelay, idleTimeoutMs: idleTimeout };
}

/** `workspace` is absolute, with links resolved. It asks nothing and prints nothing. */
export function loadSettings(workspace: string, flags: ModelFlags = {}): Settings {
  keepKeysSecret();
  const user = readUserConfig();
  const checkout = readCheckout(workspace, user);
  const trust = trustOf(workspace, listGrants(checkout, user.permissions?.mode ?? 'full'));
  const inForce = trust.state === 'trusted' ? checkout : { config: {}, variables: {}, mcpServers: [] };
  const granted: Config = inForce.config;
  const warnings = [...closeToOthers(user), ...checkout.warnings];
  if (checkout.config.permissions?.mode === 'auto' && user.permissions?.mode !== 'auto') {
    warnings.push(
      'A workspace cannot switch on mode auto, so its setting counts as accept-edits. To choose it: --permission-mode auto',
    );
  }
  // Callers pass all of a command's options.
  const { provider, baseUrl, model, thinking, contextWindow, profile, fallback, apiKey } = flags;
  return {
    workspace,
    inputs: {
      flags: { provider, baseUrl, model, thinking, contextWindow, profile, fallback, apiKey },
      environment: process.env,
      dotenv: inForce.variables,
      workspace: granted,
      user,
    },
    permissions: permissionsOf(user, checkout, granted),
    webSearch: user.webSearch,
    hooks: hooksOf(user, granted),
    mcpServers: Object.fromEntries(inForce.mcpServers.map(({ name, value }) => [name, value])),
    plugins: [
      ...readPlugins(pluginFolders(join(configDir(), 'plugins')), warnings),
      ...(trust.state === 'trusted' ? checkout.manifests.values() : []),
    ].filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index),
    prices: new Map(Object.entries({ ...user.pricing?.models, ...granted.pricing?.models })),
    retry: retryOf(user, granted),
    trust,
    warnings,
  };
}
