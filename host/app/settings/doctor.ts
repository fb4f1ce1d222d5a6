// What would get in a user's way, found before it does. It changes nothing, and sends nothing unless asked.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { Exit, type ExitCode, messageOf, MossError } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { plural } from '../../../shared/text.ts';
import { VERSION } from '../../../shared/version.ts';
import { type Connection, connectionOf, fallbackOf } from '../../config/connection.ts';
import { configPath } from '../../config/folder.ts';
import { loadSettings, type Settings } from '../../config/settings.ts';
import type { ModelFlags } from '../../config/sources.ts';
import { describeHeldBack } from '../../config/trust.ts';
import { listDevices, nameSome } from '../../device/registry/registry.ts';
import { ASSUMED_WINDOW, knownWindow } from '../../model/limits.ts';
import { isThisMachine, proxyFor } from '../../model/proxy.ts';
import { tryModel } from '../../model/trial.ts';
import { createPolicy } from '../../policy/policy.ts';
import { hasSandbox } from '../../tools/shell/sandbox.ts';
import { takeInventory } from '../extensions/list.ts';

export interface Finding {
  name: string;
  result: 'ok' | 'warn' | 'fail';
  detail: string;
  next?: string;
  /** Of a failure: what the command that met it would exit with. */
  exitCode?: ExitCode;
}

const OLLAMA_PORT = '11434';

function ok(name: string, detail: string): Finding {
  return { name, result: 'ok', detail };
}

function warn(name: string, detail: string, next?: string): Finding {
  return { name, result: 'warn', detail, next };
}

/** One failure hides no other. */
async function examine(name: string, look: () => Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await look();
  } catch (error) {
    const { exitCode, next } =
      error instanceof MossError ? error : { exitCode: Exit.config, next: undefined };
    return [{ name, result: 'fail', detail: messageOf(error), next, exitCode }];
  }
}

function contextFinding(connection: Connection): Finding {
  const window = knownWindow(connection);
  if (window !== undefined) return ok('context', `${window.toLocaleString('en')} tokens`);
  const isOllama = new URL(connection.baseUrl).port === OLLAMA_PORT;
  const risk = isOllama
    ? ' Ollama may have as few as 4,096, and cuts the rest without a word: raise OLLAMA_CONTEXT_LENGTH.'
    : '';
  return warn(
    'context',
    `Not known; moss assumes ${ASSUMED_WINDOW.toLocaleString('en')} tokens.${risk}`,
    'moss config set contextWindow TOKENS',
  );
}

function routeFindings({ baseUrl, apiKey }: Connection): Finding[] {
  const proxy = proxyFor(baseUrl);
  const isExposed = apiKey && baseUrl.startsWith('http:') && !isThisMachine(baseUrl);
  return [
    ...(proxy ? [ok('proxy', `${new URL(proxy).host}, unless NO_PROXY names the model's host`)] : []),
    ...(isExposed
      ? [warn('address', 'The key and your code cross the network unencrypted.', 'Use an https:// address.')]
      : []),
  ];
}

async function connectionFindings(name: string, connection: Connection, online: boolean): Promise<Finding[]> {
  const { model, baseUrl, from } = connection;
  const described = ok(
    name,
    `${model} at ${baseUrl}, ${from.apiKey ? `with the key from ${from.apiKey}` : 'with no key'}${online ? '' : ' (not contacted: add --online)'}`,
  );
  const answer = await examine('request', async () => {
    if (!online) return [];
    const { callsTools, summary } = await tryModel(connection);
    return [(callsTools ? ok : warn)('request', summary)];
  });
  return [described, ...answer];
}

async function modelFindings({ inputs }: Settings, online: boolean): Promise<Finding[]> {
  const first = connectionOf(inputs);
  return [
    ...(await connectionFindings('model', first, online)),
    contextFinding(first),
    ...routeFindings(first),
    ...(await examine('fallback', () => {
      const second = fallbackOf(inputs, first);
      return second ? connectionFindings('fallback', second, online) : [];
    })),
  ];
}

function permissionFindings({ workspace, permissions: { mode, ...rules } }: Settings): Finding[] {
  createPolicy({ workspace, mode, rules });
  return [ok('permissions', `mode ${mode}, ${plural(Object.values(rules).flat().length, 'rule')}`)];
}

async function extensionFindings(settings: Settings): Promise<Finding[]> {
  const { skills, commands, rules, hooks, problems } = await takeInventory(settings);
  const counts = Object.entries({
    skill: skills,
    command: commands,
    rule: rules,
    hook: hooks,
    plugin: settings.plugins,
  });
  return [
    ok('extensions', counts.map(([kind, { length }]) => plural(length, kind)).join(', ')),
    ...problems.map((problem) => warn('extensions', problem)),
  ];
}

async function settingsFindings(settings: Settings, online: boolean): Promise<Finding[]> {
  const heldBack = describeHeldBack(settings.trust);
  return [
    ok('settings', existsSync(configPath()) ? configPath() : `none in ${configPath()}`),
    ...settings.warnings.map((warning) => warn('settings', warning)),
    heldBack ? warn('trust', heldBack) : ok('trust', 'nothing is held back'),
    ...(await examine('permissions', () => permissionFindings(settings))),
    ...(await examine('extensions', () => extensionFindings(settings))),
    ...(await examine('model', () => modelFindings(settings, online))),
  ];
}

function deviceFindings(): Finding[] {
  const devices = listDevices();
  return [
    ok(
      'devices',
      devices.length > 0
        ? `${nameSome(devices)} (not contacted: use \`moss device test\`)`
        : 'none but local',
    ),
  ];
}

function programFindings(): Finding[] {
  const git = spawnSync('git', ['--version'], { env: childEnvironment(), encoding: 'utf8' });
  return [
    git.status === 0
      ? ok('git', git.stdout.trim())
      : warn('git', 'Not found. Reviews, lanes and evolve need it.', 'Install git.'),
    hasSandbox()
      ? ok('sandbox', 'can confine the shell')
      : warn(
          'sandbox',
          'None works here, so --read-only and --workspace-write ask about commands, or refuse them.',
          'On Linux, install bubblewrap.',
        ),
  ];
}

function workspaceFindings(workspace: string): Finding[] {
  accessSync(workspace, constants.W_OK);
  return [ok('workspace', workspace)];
}

/** `online` sends one small request to the model, and one to its fallback. */
export async function diagnose(
  workspace: string,
  options: ModelFlags & { online?: boolean } = {},
): Promise<Finding[]> {
  return [
    ok('moss', `${VERSION} on Node ${process.versions.node}, ${process.platform} ${process.arch}`),
    ...(await examine('workspace', () => workspaceFindings(workspace))),
    ...(await examine('settings', () =>
      settingsFindings(loadSettings(workspace, options), options.online ?? false),
    )),
    ...(await examine('devices', deviceFindings)),
    ...programFindings(),
  ];
}
