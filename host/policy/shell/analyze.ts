// Turns shell text into the programs that it would start. Every branch counts, taken or not.
import {
  forEachChild,
  parse,
  type Assignment,
  type Command,
  type Redirection,
  type SyntaxNode,
} from 'unbash';
import type { Scripts } from '../effect.ts';
import { isOnWindows } from '../windows-paths.ts';
import { DEEPEST, describe, start, TooLarge, type Context, type Invocation } from './start.ts';
import type { Place, Shell, Step } from './step.ts';
import { visitCmd, visitPowerShell } from './windows-text.ts';
import { expandToText, expandWord, joinParts, locate } from './words.ts';

export interface AnalysisOptions extends Place {
  /** Steps inside these files are found too, when the command runs them. */
  scripts?: Scripts | undefined;
  /** Leaves variables as written, where a guess at their value must not count. */
  keepsVariables?: boolean;
  /** Default: the place's own. */
  shell?: Shell | undefined;
}

export const TOO_LARGE = 'it is too long or too deeply nested';

const LONGEST_COMMAND = 1024 * 1024;

const MOST_STEPS = 3000;
const MOST_LOOP_VALUES = 16;

function assign({ name, value, append }: Assignment, context: Context): string {
  const text = value.type === 'Word' ? expandToText(value, context.scope) : `$${name}`;
  context.scope.variables?.set(name, append ? `$${name}${text}` : text);
  return `${name}=${text}`;
}

type Streams = Pick<Invocation, 'reads' | 'writes' | 'input'> & { shown: string[] };

function readRedirects(
  redirects: readonly Redirection[],
  context: Context,
  piped: string | undefined,
): Streams {
  const { scope, files } = context;
  const streams: Streams = { reads: [], writes: [], input: piped, shown: [] };
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      streams.input = redirect.body.parts ? joinParts(redirect.body.parts, scope) : redirect.body.text;
      continue;
    }
    const target = redirect.target ? expandToText(redirect.target, scope) : '';
    if (redirect.type === 'HereString') streams.input = target;
    else if (redirect.operator.endsWith('&') && /^(\d+-?|-)$/.test(target)) continue;
    else if (redirect.operator === '<') {
      streams.reads.push(locate(target, scope));
      streams.input = files.get(locate(target, scope));
    } else streams.writes.push(locate(target, scope));
    streams.shown.push(redirect.operator, target);
  }
  return streams;
}

/** Returns what the command prints, where that is plain to see. */
function visitCommand(node: Command, context: Context, piped: string | undefined): string | undefined {
  // Substitutions run first.
  forEachChild(node, (child) => visit(child, context));
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((arg) =>
    arg.type === 'Word' ? expandWord(arg, context.scope) : [assign(arg, context)],
  );
  // `A=1 command` sets the variable for that command and its children only.
  const own = node.name && node.prefix.length > 0 ? fork(context) : context;
  const assignments = node.prefix.flatMap((item) => (item.type === 'Assignment' ? [assign(item, own)] : []));
  const { shown, ...streams } = readRedirects(node.redirects, context, piped);
  const all = [...assignments, ...words];
  return start({ ...streams, words: all, text: [...all, ...shown].join(' ') }, own);
}

/** A subshell: what it does to its folder and variables stays in it. */
function fork(context: Context): Context {
  const { scope } = context;
  return { ...context, scope: { ...scope, variables: scope.variables && new Map(scope.variables) } };
}

function visitLoop(node: Extract<SyntaxNode, { type: 'For' }>, context: Context): void {
  for (const word of node.wordlist ?? []) visit(word, context);
  const { variables } = context.scope;
  const name = node.name.value;
  const values = (node.wordlist ?? []).flatMap((word) => expandWord(word, context.scope));
  const isFollowed = variables && values.length > 0 && values.length <= MOST_LOOP_VALUES;
  for (const value of isFollowed ? values : [`$${name}`]) {
    variables?.set(name, value);
    start(
      { words: [`${name}=${value}`], text: `for ${name}`, reads: [], writes: [], input: undefined },
      context,
    );
    visit(node.body, context);
  }
}

function visit(node: SyntaxNode, context: Context, piped = context.input): string | undefined {
  const visitChildren = (inner: Context): void => forEachChild(node, (child) => visit(child, inner));
  switch (node.type) {
    case 'Command':
      return visitCommand(node, context, piped);
    case 'Pipeline': {
      const isPipe = node.commands.length > 1;
      let text = piped;
      for (const command of node.commands) {
        text = visit(
          command,
          isPipe ? { ...fork(context), input: undefined, isForked: true } : context,
          text,
        );
      }
      return text;
    }
    case 'Redirected': {
      for (const redirect of node.redirects) visit(redirect, context);
      const { shown, ...streams } = readRedirects(node.redirects, context, piped);
      start({ ...streams, words: [], text: shown.join(' ') }, context);
      return visit(node.command, context, streams.input);
    }
    case 'Script':
      if (node.errors?.[0]) giveUp(`it is not valid shell (${node.errors[0].message})`, context);
      visitChildren(context);
      break;
    case 'Statement':
      visitChildren(node.background ? { ...fork(context), isForked: true } : context);
      break;
    case 'Subshell':
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      if (context.depth > DEEPEST) throw new TooLarge();
      visitChildren({ ...fork(context), input: piped, depth: context.depth + 1 });
      break;
    case 'Function':
      visit(node.body, { ...fork(context), inFunction: node.name.value, isForked: false });
      break;
    case 'For':
      visitLoop(node, context);
      break;
    default:
      visitChildren(context);
  }
  return undefined;
}

function giveUp(unreadable: string, context: Context): void {
  context.steps.push(
    describe(
      { words: [], text: context.source, reads: [], writes: [], input: undefined, unreadable },
      [],
      context,
    ),
  );
}

function visitSource(source: string, outer: Context): void {
  if (source.length > LONGEST_COMMAND) throw new TooLarge();
  const context = { ...outer, source: source.slice(0, 200) };
  if (context.shell === 'cmd') visitCmd(source, context);
  else if (context.shell === 'powershell') visitPowerShell(source, context);
  else visit(parse(source), context);
}

export function analyzeShell(command: string, options: AnalysisOptions): { steps: Step[] } {
  const { cwd, home, scripts = {}, keepsVariables } = options;
  const context: Context = {
    steps: [],
    shell: options.shell ?? (isOnWindows(cwd) ? 'cmd' : 'sh'),
    scope: { cwd, home, variables: keepsVariables ? undefined : new Map() },
    files: new Map(Object.entries(scripts)),
    source: command.slice(0, 200),
    prefix: [],
    openScripts: [],
    budget: { command: MOST_STEPS, scripts: MOST_STEPS },
    depth: 0,
    visitSource,
  };
  try {
    visitSource(command, context);
  } catch (error) {
    if (!(error instanceof TooLarge || error instanceof RangeError)) throw error;
    giveUp(TOO_LARGE, context);
  }
  return { steps: context.steps };
}
