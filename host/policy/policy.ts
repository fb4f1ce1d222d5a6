import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { isWithin } from './paths.ts';
import { globOf, parseRestriction, parseRule, type Rule } from './rule.ts';
import { EFFECT_OF } from './tools.ts';
import { posixPath } from './windows-paths.ts';

export const MODES = ['manual', 'accept-edits', 'plan', 'auto', 'full'] as const;
export type Mode = (typeof MODES)[number];

export function stricterMode(a: Mode, b: Mode): Mode {
  return (
    (['plan', 'manual', 'accept-edits', 'auto'] as const).find((mode) => mode === a || mode === b) ?? 'full'
  );
}

/** From the widest to the narrowest. `offline` is `workspace-write` with no network. */
const CONFINEMENTS = ['none', 'workspace-write', 'offline', 'read-only'] as const;
export type Confinement = (typeof CONFINEMENTS)[number];

/** In order of precedence. */
export const ACTIONS = ['deny', 'ask', 'allow'] as const;
export type Action = (typeof ACTIONS)[number];

/** Everything that a decision depends on. It is never changed: make a new one. */
export interface Policy {
  /** Absolute, with symbolic links resolved, as are the other paths. */
  readonly workspace: string;
  readonly home: string;
  readonly mode: Mode;
  readonly confinement: Confinement;
  /** Whether the system can hold the shell to the confinement. */
  readonly hasSandbox: boolean;
  readonly rules: Readonly<Record<Action, readonly Rule[]>>;
  /** Those of the deny rules that no settings file holds. */
  readonly deniedByCaller?: readonly string[] | undefined;
  /** Dangerous commands on boards need no confirmation. */
  readonly trustDevice: boolean;
  /** Where moss keeps keys and settings. The model neither reads nor writes there. */
  readonly configDir?: string | undefined;
  /** Folders outside the workspace that file tools may read. */
  readonly readable: readonly string[];
  /** Files and folders outside the workspace that the user typed. File tools may read them, as far as no rule objects. */
  readonly named?: readonly string[] | undefined;
  readonly isSealed?: ((path: string) => boolean) | undefined;
  /** Applies what the user has taken back since this policy was made, as by a stricter mode. */
  readonly tighten?: ((policy: Policy) => Policy) | undefined;
  /** The only tools that may be called. A name may hold `*`. */
  readonly tools?: readonly string[] | undefined;
  /** A child run's decision is never milder than its parent's. */
  readonly parent?: Policy | undefined;
}

export interface PolicyOptions extends Partial<Omit<Policy, 'rules' | 'parent'>> {
  workspace: string;
  rules?: Partial<Record<Action, readonly string[]>>;
}

function parseRules(texts: readonly string[] = [], parse = parseRule): Rule[] {
  return texts.map((text) => parse(text));
}

/** Throws if a rule is malformed. */
export function createPolicy(options: PolicyOptions): Policy {
  const { rules = {} } = options;
  return {
    ...options,
    home: options.home ?? homedir(),
    mode: options.mode ?? 'full',
    confinement: options.confinement ?? 'none',
    hasSandbox: options.hasSandbox ?? false,
    trustDevice: options.trustDevice ?? false,
    readable: options.readable ?? [],
    rules: {
      allow: parseRules(rules.allow),
      ask: parseRules(rules.ask, parseRestriction),
      deny: parseRules(rules.deny, parseRestriction),
    },
  };
}

/** For a person's "always" answer, which is why it reaches the parents too. */
export function withAllowed(policy: Policy, rules: readonly string[]): Policy {
  return {
    ...policy,
    rules: { ...policy.rules, allow: [...policy.rules.allow, ...parseRules(rules)] },
    parent: policy.parent && withAllowed(policy.parent, rules),
  };
}

export function withNamed(policy: Policy, paths: readonly string[] = []): Policy {
  return paths.length === 0
    ? policy
    : { ...policy, named: [...new Set([...(policy.named ?? []), ...paths])] };
}

export type Limits = Partial<Pick<Policy, 'mode' | 'confinement' | 'tools'>> & {
  ask?: readonly string[];
  deny?: readonly string[];
};

/** The policy of a child run. Whatever it asks for, it gets no more than its parent has. */
export function narrow(parent: Policy, limits: Limits): Policy {
  return {
    ...parent,
    mode: limits.mode ?? parent.mode,
    confinement: limits.confinement ?? parent.confinement,
    tools: limits.tools,
    rules: { allow: parent.rules.allow, ask: parseRules(limits.ask), deny: parseRules(limits.deny) },
    parent,
  };
}

/** The same policy for work in a copy of its workspace: each rule and seal binds the path in both folders. */
export function moveTo(policy: Policy, copy: string): Policy {
  const { workspace, home, rules, isSealed, parent } = policy;
  const twinsOf = (rule: Rule): Rule[] => {
    const pattern = rule.pattern?.replace(/^~(?=\/)/, () => home);
    if (pattern === undefined) return [rule];
    if (pattern.includes(workspace))
      return [rule, { ...rule, pattern: pattern.replaceAll(workspace, () => copy) }];
    const isAboutFiles = ['read', 'write'].includes(EFFECT_OF.get(rule.tool) ?? '');
    return isAboutFiles
      ? [rule, { ...rule, pattern: globOf(pattern, { cwd: posixPath(workspace), home: posixPath(home) }) }]
      : [rule];
  };
  return {
    ...policy,
    workspace: copy,
    rules: { ...rules, ask: rules.ask.flatMap(twinsOf), deny: rules.deny.flatMap(twinsOf) },
    isSealed:
      isSealed && ((path) => isSealed(isWithin(path, copy) ? join(workspace, relative(copy, path)) : path)),
    parent: parent && moveTo(parent, copy),
  };
}

/** What the shell must be held to: the narrowest along the chain of parents. */
export function confinementOf({ confinement, parent }: Policy): Confinement {
  const inherited = parent ? confinementOf(parent) : 'none';
  return CONFINEMENTS.indexOf(inherited) > CONFINEMENTS.indexOf(confinement) ? inherited : confinement;
}

/** For what moss does on a run's behalf, where the run's list of tools has no bearing. */
export function withAnyTool(policy: Policy): Policy {
  return { ...policy, tools: undefined, parent: policy.parent && withAnyTool(policy.parent) };
}
