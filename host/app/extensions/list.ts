// The extensions in force, as rows for people to read.
import { Exit, MossError } from '../../../shared/error.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import type { Settings } from '../../config/settings.ts';
import { expand } from '../../extensions/commands.ts';
import { firstLine } from '../../extensions/documents.ts';
import { describeHook } from '../../extensions/hooks/hook.ts';
import { loadExtensions } from '../../extensions/load.ts';
import { mcpStatus } from '../../extensions/mcp/pool.ts';
import { userMemory, workspaceMemory } from '../../extensions/memory/folder.ts';
import type { Memory } from '../../extensions/memory/store.ts';
import { type Extensions, findNamed } from '../../extensions/plugin.ts';
import { describeScope } from '../../extensions/rules.ts';
import type { Context } from '../context.ts';

export const EXTENSION_KINDS = [
  'skill',
  'slash-command',
  'rule',
  'agent',
  'hook',
  'plugin',
  'mcp',
  'memory',
] as const;
export type ExtensionKind = (typeof EXTENSION_KINDS)[number];

export interface Found {
  name: string;
  description: string;
  /** Where it was read from. */
  file?: string;
}

export type Inventory = Extensions & { memories: Memory[] };

export async function takeInventory(settings: Settings): Promise<Inventory> {
  const extensions = await loadExtensions(settings);
  const stores = [userMemory(extensions.problems), workspaceMemory(settings.workspace, extensions.problems)];
  return { ...extensions, memories: (await Promise.all(stores.map((store) => store.list()))).flat() };
}

const row = ({ name, description, file }: Found): Found => ({ name, description, file });

export const EXTENSION_FINDERS: Record<ExtensionKind, (settings: Settings, inventory: Inventory) => Found[]> =
  {
    skill: (_, { skills }) => skills.map(row),
    'slash-command': (_, { commands }) => commands.map(row),
    rule: (_, { rules }) =>
      rules.map((rule) => ({ ...row(rule), description: `(${describeScope(rule)}) ${rule.description}` })),
    agent: (_, { agents }) => agents.map(row),
    hook: (_, { hooks }) =>
      hooks.map((hook) => ({
        name: hook.matcher ? `${hook.event}(${hook.matcher})` : hook.event,
        description: describeHook(hook),
        file: 'file' in hook ? hook.file : undefined,
      })),
    plugin: ({ plugins }) =>
      plugins.map(({ name, version, description, folder }) => ({
        name,
        description: [version, description].filter(Boolean).join(' '),
        file: folder,
      })),
    mcp: (settings, { mcpServers }) =>
      mcpStatus(settings, mcpServers).map(({ name, scope, target, state }) => ({
        name,
        description: `(${state === 'idle' ? 'on demand' : state}) mcp__${name}__*, from the ${scope}: ${target}`,
      })),
    memory: (_, { memories }) => memories.map(({ id, text }) => ({ name: id, description: firstLine(text) })),
  };

/** `problems` names the files that were skipped. */
export async function listExtensions(
  settings: Settings,
  kinds: ExtensionKind[],
): Promise<{ extensions: (Found & { kind: ExtensionKind })[]; problems: string[] }> {
  const inventory = await takeInventory(settings);
  const extensions = kinds.flatMap((kind) =>
    EXTENSION_FINDERS[kind](settings, inventory).map((found) => ({ kind, ...found })),
  );
  return { extensions, problems: inventory.problems };
}

/** A skill or a Markdown command as the model would get it, with `typed` as its arguments. */
export async function expandSkill(
  settings: Settings,
  { name, typed }: { name: string; typed?: string },
  { warn }: Pick<Context, 'warn'>,
): Promise<string> {
  const { commands, skills, problems } = await loadExtensions(settings);
  for (const problem of problems) warn?.(problem);
  const all = [...commands, ...skills];
  const found = findNamed(all, name.replace(/^\//, ''));
  if (found) return expand(found, typed);
  const names = all.map((item) => item.name);
  throw new MossError(Exit.usage, `There is no skill or command "${name}".${didYouMean(name, names)}`, {
    next: 'moss skill list',
  });
}
