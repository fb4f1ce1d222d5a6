// The list that a user accepts: all that a checkout could run, or loosen, or choose for them.
import { createHash } from 'node:crypto';
import { type Checkout, type CheckoutEntry, PLUGINS, WORKSPACE_CONFIG } from './checkout.ts';
import { type Config, type Mode, MODES } from './schema.ts';

export interface Grant {
  kind:
    | 'hook'
    | 'hook script'
    | 'MCP server'
    | 'plugin'
    | 'allow rule'
    | 'permission mode'
    | 'endpoint'
    | 'setting'
    | 'variable'
    | 'device';
  /** Relative to the workspace. */
  file: string;
  /** Its full text, with secrets masked. */
  summary: string;
  /** A hash of its full text, secrets included. */
  digest: string;
}

const SECRET_NAME = /(api_?key|token|secret|password|passphrase|authorization|bedrock)$/i;

export function sha256(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

/** A reference such as `${TOKEN}` stays in view: it says which of the user's secrets is asked for. */
export function hideSecret(name: string, value: unknown): unknown {
  return typeof value === 'string' && SECRET_NAME.test(name) && !value.includes('$') ? '[secret]' : value;
}

function shown(name: string, value: unknown): string {
  return `${name}: ${JSON.stringify(hideSecret(name, value), hideSecret)}`;
}

function grant(
  kind: Grant['kind'],
  { file, name, value }: CheckoutEntry,
  summary = shown(name, value),
): Grant {
  return { kind, file, summary, digest: sha256([kind, file, name, value]) };
}

export function isLooser(mode: Mode, than: Mode): boolean {
  return MODES.indexOf(mode) > MODES.indexOf(than);
}

/** Only the user hands approvals to a model. A checkout that asks for that gets the next stricter mode, trusted or not. */
export function modeAskedBy({ permissions }: Config, userMode: Mode): Mode | undefined {
  return permissions?.mode === 'auto' && userMode !== 'auto' ? 'accept-edits' : permissions?.mode;
}

/** Whatever is not known to be harmless is listed, so a new setting is held back from its first day. */
function configGrants(config: Config, userMode: Mode): Grant[] {
  const { version: _, hooks = {}, permissions = {}, profiles = {}, ...settings } = config;
  const { allow = [] } = permissions;
  const mode = modeAskedBy(config, userMode);
  const of = (kind: Grant['kind'], name: string, value: unknown): Grant =>
    grant(kind, { file: WORKSPACE_CONFIG, name, value });
  return [
    ...Object.entries(hooks).flatMap(([event, list]) => list.map((hook) => of('hook', event, hook))),
    ...allow.map((rule) => of('allow rule', 'allow', rule)),
    ...(mode && isLooser(mode, userMode) ? [of('permission mode', 'mode', mode)] : []),
    ...Object.entries(profiles).map(([name, profile]) => of('endpoint', `profiles.${name}`, profile)),
    ...Object.entries(settings).map(([name, value]) =>
      of(name === 'provider' || name === 'baseUrl' ? 'endpoint' : 'setting', name, value),
    ),
  ];
}

function variableGrant(name: string, value: unknown): Grant {
  const isPlain = /^MOSS_(PROVIDER|MODEL|PROFILE|THINKING)$|_BASE_URL$/.test(name);
  const summary = isPlain ? shown(name, value) : `${name}: "[secret]"`;
  return grant(
    /_(BASE_URL|PROVIDER)$/.test(name) ? 'endpoint' : 'variable',
    { file: '.env', name, value },
    summary,
  );
}

/** A plugin's name says nothing, so what it would run is listed too. */
function pluginGrants({ manifests }: Checkout): Grant[] {
  return [...manifests].flatMap(([folder, { hooks, mcpServers }]) => {
    const file = `${PLUGINS}/${folder}`;
    return [
      ...hooks
        .flatMap((declared) => Object.entries(declared))
        .flatMap(([name, list]) => list.map((value) => grant('hook', { file, name, value }))),
      ...Object.entries(mcpServers).map(([name, value]) => grant('MCP server', { file, name, value })),
    ];
  });
}

export function listGrants(checkout: Checkout, userMode: Mode): Grant[] {
  return [
    ...configGrants(checkout.config, userMode),
    ...checkout.hookScripts.map((entry) => grant('hook script', entry, entry.name)),
    ...checkout.mcpServers.map((entry) => grant('MCP server', entry)),
    ...checkout.plugins.map((entry) => grant('plugin', entry, entry.name)),
    ...pluginGrants(checkout),
    ...checkout.devices.map((entry) => grant('device', entry)),
    ...Object.entries(checkout.variables).map(([name, value]) => variableGrant(name, value)),
  ];
}
