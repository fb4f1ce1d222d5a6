// One plain value for all that extends moss. Folders load into it, and a program can write one by hand.
import type { Tool } from '../conversation/tool.ts';
import type { Hook } from './hooks/hook.ts';

interface Document {
  name: string;
  description: string;
  body: string;
  /** Where it was read from. */
  file?: string;
}

/** What a user runs by typing `/name`. */
export interface SlashCommand extends Document {
  argumentHint?: string;
}

/** Instructions that the model loads when it needs them. A user can run them as a command too. */
export interface Skill extends SlashCommand {
  /** Holds the files that the body names. The model may read there. */
  folder?: string;
  /** Set if only the user, or only the model, may start it. */
  onlyFor?: 'user' | 'model';
}

export interface Rule extends Document {
  /** In every request, or once a call touches a file that fits a glob, or only at `@rule:name`. */
  applies: 'always' | string[] | 'mentioned';
}

/** A kind of subagent. Its body is its system prompt. */
export interface AgentDefinition extends Document {
  /** The only tools that it may call, and those that it may not, by moss's names. Both can only narrow. */
  tools?: string[];
  deniedTools?: string[];
}

export interface Plugin {
  name: string;
  tools?: Tool[];
  hooks?: Hook[];
  rules?: Rule[];
  /** Added to the system prompt. */
  prompt?: string;
  skills?: Skill[];
  commands?: SlashCommand[];
  agents?: AgentDefinition[];
  /** By name, each as mcp.json has it. */
  mcpServers?: Record<string, unknown>;
}

/** All that is in force in a workspace. `problems` names each file that was skipped, and why. */
export type Extensions = Required<Omit<Plugin, 'name'>> & { problems: string[] };

function firstOfEachName<T extends Document>(all: T[]): T[] {
  const first = new Map<string, T>();
  for (const item of all) if (!first.has(item.name.toLowerCase())) first.set(item.name.toLowerCase(), item);
  return [...first.values()];
}

/** Of two things with one name, the earlier plugin's wins. Hooks, rules and prompt text add up. */
export function combine(plugins: Plugin[], problems: string[]): Extensions {
  return {
    tools: plugins.toReversed().flatMap((plugin) => plugin.tools ?? []),
    hooks: plugins.flatMap((plugin) => plugin.hooks ?? []),
    rules: plugins
      .flatMap((plugin) => plugin.rules ?? [])
      .filter(
        (rule, index, all) =>
          all.findIndex(({ name, body }) => name === rule.name && body === rule.body) === index,
      ),
    prompt: plugins.flatMap((plugin) => plugin.prompt ?? []).join('\n\n'),
    skills: firstOfEachName(plugins.flatMap((plugin) => plugin.skills ?? [])),
    commands: firstOfEachName(plugins.flatMap((plugin) => plugin.commands ?? [])),
    agents: firstOfEachName(plugins.flatMap((plugin) => plugin.agents ?? [])),
    mcpServers: Object.fromEntries(
      plugins.toReversed().flatMap((plugin) => Object.entries(plugin.mcpServers ?? {})),
    ),
    problems: [...new Set(problems)],
  };
}

/** In any letter case. A plugin's `lint:fix` answers to `fix` too, where nothing else does. */
export function findNamed<T extends { name: string }>(all: T[], name: string): T | undefined {
  const wanted = name.trim().toLowerCase();
  const short = all.filter((item) => item.name.toLowerCase().endsWith(`:${wanted}`));
  return (
    all.find((item) => item.name.toLowerCase() === wanted) ?? (short.length === 1 ? short[0] : undefined)
  );
}
