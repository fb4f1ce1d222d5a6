// How rules meet the steps of a command, on the host and on a board alike.
import { commandByMode, LOOKS, permission, quoted, restriction, type Decision } from './decision.ts';
import type { Policy } from './policy.ts';
import { concerns, exactCommand, fitsCommand, type Rule } from './rule.ts';
import type { Step } from './shell/step.ts';

/** Whose rules apply: the host's, or one board's. */
export interface Runner {
  tool: string;
  /** Undefined for the host. */
  device?: string;
}

/** Their first argument picks what they do, so a rule for `git status` says nothing of `git push`. */
const SUBCOMMAND_TOOLS =
  /^(git|npm|pnpm|yarn|cargo|go|make|colcon|pip3?|uv|docker|kubectl|systemctl|apt(-get)?|ros2|gh|moss)$/;
const TWO_LEVELS = /^(ros2|gh|moss) |^\w+ (run|exec|compose)\b/;
/** Checkers and builders, whose arguments only choose what to work on. */
const PROJECT_TOOLS = /^(pytest|tsc|eslint|oxlint|mocha|jest|vitest|ruff|mypy|ctest|ninja|mkdir)$/;

export function isCommandRule(rule: Rule, { tool, device }: Runner): boolean {
  return concerns(rule, tool, device === undefined ? 'exec' : 'device_exec', device);
}

export function commandRule({ device }: Runner, pattern: string): string {
  return `${device === undefined ? 'exec' : `device_exec@${device}`}(${pattern})`;
}

/** What an allow rule has to fit. `sudo` and the like are part of it; `timeout` and `sh -c` are not. */
export function spelling({ prefix, words }: Step): string {
  return [...prefix, ...words].join(' ');
}

export function describeStep(step: Step): string {
  return `${quoted(step.text)}${step.foundIn ? ` (in ${step.foundIn.split('/').at(-1)})` : ''}`;
}

/** Deny and ask rules see a step under any of its names: with or without wrappers, folder and options. */
export function stepRestriction(policy: Policy, runner: Runner, step: Step): Decision | undefined {
  const args = step.words.slice(1);
  const subcommand = args.findIndex((arg, at) => !arg.startsWith('-') && !/^-[Cc]$/.test(args[at - 1] ?? ''));
  const names = [
    step.text,
    spelling(step),
    step.words.join(' '),
    [step.program, ...args].join(' '),
    [step.program, ...args.slice(Math.max(subcommand, 0))].join(' '),
  ];
  return restriction(
    policy,
    `running ${describeStep(step)}`,
    (rule) => isCommandRule(rule, runner) && names.some((name) => fitsCommand(rule, name, step.home)),
  );
}

/** The pattern for an "always" answer: one subcommand with any arguments, or else this very command. */
function patternFor(step: Step): string {
  const { program, words, prefix } = step;
  const length = PROJECT_TOOLS.test(program) ? 1 : TWO_LEVELS.test(words.join(' ')) ? 3 : 2;
  const head = words.slice(0, length);
  const widens =
    prefix.length === 0 &&
    (length === 1 || SUBCOMMAND_TOOLS.test(program)) &&
    head.length === length &&
    head.every((word) => /^\w[\w:.-]*$/.test(word));
  return widens ? `${head.join(' ')} *` : exactCommand(spelling(step) || step.text);
}

/** Text that did not parse may hold any number of commands, so no pattern can vouch for it. */
function isUnparsed(step: Step): boolean {
  return step.unreadable !== undefined && step.words.length === 0;
}

export function stepPermission(policy: Policy, runner: Runner, step: Step): Decision | undefined {
  // A rule on the whole line vouches for a wrapped command, as long as that line shows its wrappers and arguments.
  const [outermost] = step.prefix;
  const isWhole =
    (outermost === undefined || step.text.startsWith(`${outermost} `)) && !step.prefix.includes('xargs');
  const names = [spelling(step) || step.text, ...(isWhole ? [step.text] : [])];
  const vouches = (rule: Rule): boolean =>
    isUnparsed(step)
      ? (rule.pattern ?? '*') === '*'
      : names.some((name) => fitsCommand(rule, name, step.home));
  return permission(policy, (rule) => isCommandRule(rule, runner) && vouches(rule));
}

/** For a step that may change something: an allow rule, or else the mode. */
export function decideStep(policy: Policy, runner: Runner, step: Step): Decision {
  // What it starts has steps of its own.
  if (step.isLauncher) return LOOKS;
  const always = isUnparsed(step) ? [] : [commandRule(runner, patternFor(step))];
  const where = runner.device === undefined ? '' : ` on ${runner.device}`;
  return (
    stepPermission(policy, runner, step) ??
    commandByMode(policy, `running ${describeStep(step)}${where}`, ...always)
  );
}
