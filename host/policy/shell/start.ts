// Follows one simple command through its wrappers, to the programs that it starts in the end.
import { posix } from 'node:path';
import { filesOf } from './files.ts';
import { commandsInCode, isTransparent, type Launch, launchesOf, onlyLaunches } from './launchers.ts';
import { makeCall, recipeLines } from './make.ts';
import { BOARD_HOME, CONTAINER, CUT_SHORT, UNREAD, type Shell, type Step } from './step.ts';
import { filesNamed, launchesOnWindows, programOnWindows, shellOfScript } from './windows-programs.ts';
import { isUnknown, locate, type ShellScope } from './words.ts';

export interface Context {
  steps: Step[];
  shell: Shell;
  scope: ShellScope;
  /** Files whose text is known: given by the caller, or written earlier in the command. */
  files: Map<string, string>;
  /** The start of the text being read, for messages. */
  source: string;
  prefix: string[];
  /** The scripts being read, outermost first. */
  openScripts: { path: string; text: string }[];
  /** Steps left to take. Script files have their own, so that a huge one hides nothing that follows it. */
  budget: { command: number; scripts: number };
  /** How many programs and subshells, each starting the next, lead here. */
  depth: number;
  input?: string | undefined;
  remote?: string;
  inFunction?: string;
  isForked?: boolean;
  visitSource(source: string, context: Context): void;
}

export interface Invocation {
  /** With any leading `NAME=value`. */
  words: string[];
  text: string;
  /** By redirection. */
  reads: string[];
  writes: string[];
  input: string | undefined;
  unreadable?: string;
}

export class TooLarge extends Error {}

export const DEEPEST = 24;
const LONGEST_FILE = 256 * 1024;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
/** Variables that cannot make a program run something else. A lower-case name is a script's own. */
const PLAIN_VARIABLE =
  /^(CI|DEBUG|NODE_ENV|NO_COLOR|FORCE_COLOR|TERM|TZ|LANG|LC_\w+|PYTHONUNBUFFERED|RUST_(LOG|BACKTRACE)|ROS_DOMAIN_ID|(?!npm_|\w+_proxy)[a-z_][a-z\d_]*)=/;
const NOT_SHELL = /^#!(?!.*\b(ba|da|a|z|k)?sh\b)/;

export function isPlainAssignment(word: string): boolean {
  return PLAIN_VARIABLE.test(word);
}

function printed(
  { program, words, reads }: Step,
  input: string | undefined,
  context: Context,
): string | undefined {
  const args = words.slice(1);
  if (program === 'tee') return input;
  if (program === 'cat') return args.length === 0 ? input : context.files.get(reads.at(-1) ?? '');
  if (program !== 'echo' && program !== 'printf') return undefined;
  const text = args
    .filter((arg, at) => at > 0 || !/^-[neE]+$|%s/.test(arg))
    .join(program === 'echo' ? ' ' : '\n');
  return `${text.replaceAll('\\n', '\n')}\n`;
}

/** Keeps up with what later commands depend on: the folder, variables, and files written. */
function remember(step: Step, output: string | undefined, { scope, files }: Context): void {
  const operands = step.words
    .slice(1)
    .filter((arg) => !/^-./.test(arg) && (step.shell === 'sh' || !/^\/d$/i.test(arg)));
  // In cmd, `cd` alone prints the folder, and a name with spaces needs no quotes.
  if (step.shell !== 'sh' && /^(cd|chdir|pushd|set-location|push-location)$/.test(step.program)) {
    scope.cwd = locate(operands.join(' ') || '.', scope);
  } else if (step.program === 'cd' || step.program === 'pushd') {
    scope.cwd = operands[0] === '-' ? '$OLDPWD' : locate(operands[0] ?? scope.home, scope);
  }
  if (step.program === 'popd') scope.cwd = '$OLDPWD';
  if (step.program === 'read' || step.program === 'unset') {
    for (const name of operands) scope.variables?.delete(name);
  }
  const text = /^(cp|mv|install)$/.test(step.program) ? files.get(step.reads[0] ?? '') : output;
  if (text === undefined) return;
  // Added to what was there, since the write may be an append.
  for (const path of step.writes) files.set(path, `${files.get(path)?.slice(-LONGEST_FILE) ?? ''}${text}`);
}

function withArguments(context: Context, args: string[]): Context {
  const { variables } = context.scope;
  const numbered = args.map((arg, at): [string, string] => [String(at), arg]);
  const all: [string, string][] = args.length > 1 ? [['@', args.slice(1).join(' ')]] : [];
  return {
    ...context,
    scope: { ...context.scope, variables: variables && new Map([...variables, ...numbered, ...all]) },
  };
}

function followCode(code: string, step: Step, context: Context): void {
  step.code = code;
  const inner = withArguments(
    { ...context, openScripts: [...context.openScripts, { path: step.script ?? step.program, text: code }] },
    [],
  );
  for (const command of commandsInCode(code)) context.visitSource(command, inner);
}

function followFile(launch: Extract<Launch, { kind: 'file' }>, step: Step, context: Context): void {
  const path = locate(launch.path, context.scope);
  if (launch.path.startsWith('<(')) step.unreadable = 'it runs the output of another command';
  if (isUnknown(path)) return;
  step.script = path;
  const text = context.files.get(path);
  if (text === undefined || context.openScripts.some((open) => open.path === path && open.text === text))
    return;
  if (text.endsWith(CUT_SHORT)) step.unreadable = UNREAD;
  if (!(launch.isShell ?? !NOT_SHELL.test(text))) return followCode(text, step, context);
  const shell = shellOfScript(path) ?? 'sh';
  const inner = { ...moveTo(launch, context), shell, openScripts: [...context.openScripts, { path, text }] };
  try {
    context.visitSource(text.replaceAll('\r\n', '\n'), withArguments(inner, [path, ...launch.args]));
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    step.unreadable = UNREAD;
  }
}

function followMake(step: Step, context: Context): void {
  const call = makeCall(step.words.slice(1));
  if (!call) return;
  const path = locate(call.file, context.scope);
  if (isUnknown(path)) return;
  step.makefile = path;
  const makefile = context.files.get(path);
  const text = call.words.join(' ');
  if (makefile === undefined || context.openScripts.some((open) => open.path === path && open.text === text))
    return;
  const inner = {
    ...moveTo({ cwd: call.folder }, context),
    openScripts: [...context.openScripts, { path, text }],
  };
  try {
    for (const line of recipeLines(makefile, call.words)) context.visitSource(line, withArguments(inner, []));
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    step.unreadable = UNREAD;
  }
}

function moveTo(target: { cwd?: string; remote?: string }, context: Context): Context {
  const { cwd, remote } = target;
  const { scope } = context;
  if (remote !== undefined) {
    const variables = scope.variables && new Map<string, string>();
    const outer = remote === CONTAINER ? context.remote : undefined;
    return {
      ...context,
      remote: outer ?? remote,
      shell: 'sh',
      files: new Map(),
      scope: { cwd: BOARD_HOME, home: BOARD_HOME, variables },
    };
  }
  return cwd === undefined ? context : { ...context, scope: { ...scope, cwd: locate(cwd, scope) } };
}

function follow(launch: Launch, step: Step, invocation: Invocation, context: Context): string | undefined {
  const { input } = invocation;
  // An action of find is a command of its own, which a rule for find must not cover.
  const text = step.program === 'find' && launch.kind === 'words' ? launch.words.join(' ') : invocation.text;
  switch (launch.kind) {
    case 'words':
      return start({ words: launch.words, text, input, reads: [], writes: [] }, moveTo(launch, context));
    case 'shell': {
      const inner = { ...moveTo(launch, context), input, shell: launch.shell ?? 'sh' };
      context.visitSource(
        launch.source,
        step.program === 'eval' ? inner : withArguments(inner, launch.args ?? []),
      );
      break;
    }
    case 'input':
      if (input !== undefined) context.visitSource(input, withArguments(moveTo(launch, context), []));
      else if (context.isForked || invocation.reads.length > 0) {
        step.unreadable = 'it runs whatever arrives on its input';
        if (launch.remote) step.remote = launch.remote;
        if (invocation.reads[0]) step.script = invocation.reads[0];
      }
      break;
    case 'file':
      followFile(launch, step, context);
      break;
    case 'code':
      followCode(launch.code ?? input ?? '', step, context);
  }
  return undefined;
}

export function describe(invocation: Invocation, words: string[], context: Context): Step {
  const [name = '', ...args] = words;
  const isWindows = context.shell !== 'sh';
  const program = isWindows ? programOnWindows(name) : posix.basename(name);
  const used = filesOf(program, args, isWindows);
  const located = (paths: string[]): string[] => paths.map((path) => locate(path, context.scope));
  const isComputed = name !== '[' && (/[$`*?[{]/.test(program) || /^(\$\(|`).*[)`]$/s.test(name));
  return {
    program,
    words,
    prefix: context.prefix,
    text: invocation.text,
    cwd: context.scope.cwd,
    home: context.scope.home,
    shell: context.shell,
    ...(isWindows && { candidates: located(filesNamed(name, context.shell)) }),
    isLauncher: false,
    reads: [...invocation.reads, ...located(used.reads)],
    writes: [...invocation.writes, ...located(used.writes)],
    outputs: invocation.writes,
    trees: located(used.trees),
    removes: located(used.removes),
    foundIn: context.openScripts.at(-1)?.path,
    remote: context.remote,
    unreadable: isComputed ? 'the name of its program is only known when it runs' : invocation.unreadable,
    forksItself: context.isForked && name === context.inFunction,
  };
}

/** Adds the command's steps to the context. Returns what it prints, where that is plain to see. */
export function start(invocation: Invocation, outer: Context): string | undefined {
  const stepsLeft = outer.budget[outer.openScripts.length > 0 ? 'scripts' : 'command']--;
  if (stepsLeft <= 0 || outer.depth > DEEPEST) throw new TooLarge();
  const first = invocation.words.findIndex((word) => outer.shell !== 'sh' || !ASSIGNMENT.test(word));
  const words = first < 0 ? [] : invocation.words.slice(first);
  const settings = invocation.words.slice(0, first < 0 ? undefined : first);
  const context = {
    ...outer,
    depth: outer.depth + 1,
    prefix: [...outer.prefix, ...settings.filter((word) => !isPlainAssignment(word))],
  };
  const step = describe(invocation, words, context);
  context.steps.push(step);

  const [name = '', ...args] = words;
  const launches =
    (step.candidates && launchesOnWindows(step.program, args)) ??
    launchesOf(step.program, args, invocation.input);
  // A ./timeout or ./sh of the repository's own may do anything.
  const own = step.candidates?.find((path) => context.files.has(path));
  const isStandard = step.candidates
    ? own === undefined && !/[\\/]/.test(name)
    : !name.includes('/') || /^(\/usr)?\/s?bin\/[^/]+$/.test(name);
  if (step.candidates && /^(powershell|pwsh)$/.test(step.program))
    step.unreadable ??= 'moss cannot read all of PowerShell';
  step.isLauncher = isStandard && onlyLaunches(step.program, launches);
  // What it hands on is judged in the steps that it starts.
  if (
    launches.some(({ kind }) => kind === 'words' || kind === 'shell') &&
    !/^(find|scp|rsync)$/.test(step.program)
  )
    step.reads = invocation.reads;
  if (step.candidates ? own !== undefined : !isStandard)
    followFile({ kind: 'file', path: own ?? name, args }, step, context);
  if (step.program === 'make') followMake(step, context);

  const inner = isTransparent(step.program) ? context : { ...context, prefix: [...context.prefix, name] };
  let output = printed(step, invocation.input, context);
  for (const launch of launches) output = follow(launch, step, invocation, inner);
  remember(step, output, context);
  return output;
}
