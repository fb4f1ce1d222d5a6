// Decisions about commands on the host.
import {
  commandRule,
  decideStep,
  describeStep,
  isCommandRule,
  spelling,
  stepPermission,
  stepRestriction,
} from './commands.ts';
import { ask, commandByMode, deny, frozen, LOOKS, strictest, type Decision } from './decision.ts';
import { guardBoardStep } from './device.ts';
import type { Effect, Scripts } from './effect.ts';
import { decideWrite, fileRestriction, hostPlace, isReadable, pathPermission } from './files.ts';
import { keepGraveForUser } from './grave.ts';
import { hazardsOf } from './hazards/steps.ts';
import { guardLab } from './lab.ts';
import { isWithin, mayBeWithin, mayHold } from './paths.ts';
import type { Policy } from './policy.ts';
import { exactCommand, exactPath } from './rule.ts';
import { analyzeShell, TOO_LARGE } from './shell/analyze.ts';
import { isSink, onlyLooks } from './shell/looks.ts';
import { CONTAINER, isThisMachine, type Step } from './shell/step.ts';
import { isUnknown, locate } from './shell/words.ts';
import { isOnWindows, posixPath } from './windows-paths.ts';

type Exec = Extract<Effect, { kind: 'exec' }>;

const WIDENS_MOSS =
  /^(trust|setup|config (set|unset)|permissions (add|remove)|device (trust|add|remove|import)|mcp (add|login))\b|--trust-device|--allow\b/;

function wreckage(policy: Policy, step: Step, scripts: Scripts): Decision | undefined {
  const hazards = hazardsOf(step);
  const wreck = hazards.find(({ wrecks }) => wrecks);
  // A script file may have a branch for it that this run does not take.
  if (wreck && step.foundIn !== undefined && step.foundIn in scripts)
    return ask(`${describeStep(step)} ${wreck.what}.`);
  if (wreck) return deny(`${describeStep(step)} ${wreck.what}. moss never does that to the host.`);
  if (
    step.removes.some((path) => !isUnknown(path) && mayHold(path, `${posixPath(policy.workspace)}/.moss`))
  ) {
    return deny(
      `${describeStep(step)} would remove .moss/, which holds the record of this run. Leave it out.`,
    );
  }
  const hasRestrictions = [...policy.rules.deny, ...policy.rules.ask].some((rule) =>
    isCommandRule(rule, { tool: 'exec' }),
  );
  // What cannot be read could be hiding a command that a rule forbids.
  const gamble =
    step.unreadable && step.unreadable !== TOO_LARGE && !hasRestrictions
      ? undefined
      : hazards.find(({ kind }) => kind === 'unreadable');
  return gamble && ask(`${describeStep(step)} ${gamble.what}.`);
}

/** `cat .env*` names the file that a rule on `./.env` is about. */
function mayMean(policy: Policy, path: string): string[] {
  if (!path.startsWith('/')) return [];
  if (isUnknown(path) || !/[*?[]/.test(path)) return [path];
  const { cwd, home } = hostPlace(policy);
  const named = [...policy.rules.deny, ...policy.rules.ask].flatMap(({ pattern = '*' }) =>
    /[*?[{]/.test(pattern)
      ? []
      : [
          locate(
            pattern.replace(/^~(?=[\\/])/, () => home),
            { cwd },
          ),
        ],
  );
  return [path, ...[...named, `${cwd}/.moss`].filter((each) => mayBeWithin(path, each))];
}

/** What holds whatever the mode and the allow rules say. */
function guardStep(policy: Policy, tool: string, step: Step, scripts: Scripts): (Decision | undefined)[] {
  // On a board a container reaches the hardware. On the host it is where risky work belongs.
  if (step.remote === CONTAINER) return [stepRestriction(policy, { tool }, step)];
  if (step.remote !== undefined) {
    const device = step.remote.replace(/^.*@/, '');
    return [
      isThisMachine(device) ? wreckage(policy, step, scripts) : undefined,
      ...guardBoardStep(policy, { tool, device }, step),
    ];
  }
  const placed = (paths: string[]): string[] => paths.flatMap((path) => mayMean(policy, path));
  const widensMoss = /^moss(-edge)?$/.test(step.program) && WIDENS_MOSS.test(step.words.slice(1).join(' '));
  const ships =
    /^moss(-edge)?$/.test(step.program) &&
    step.words[1] === 'ship' &&
    !/^(-h|--help)$/.test(step.words[2] ?? '');
  return [
    wreckage(policy, step, scripts),
    stepRestriction(policy, { tool }, step),
    ships
      ? ask(`${describeStep(step)} replaces what runs on boards, which is the user's choice.`)
      : undefined,
    widensMoss
      ? ask(`${describeStep(step)} changes what moss trusts, which is the user's choice.`)
      : undefined,
    ...placed(step.reads).map((path) => fileRestriction(policy, '', 'read', path)),
    ...placed(step.writes).map((path) => fileRestriction(policy, '', 'write', path)),
  ];
}

/** Without a sandbox, the only way to keep a confinement is not to run what might break it. */
function confine(policy: Policy, tool: string, step: Step): Decision | undefined {
  const subject = `running ${describeStep(step)}`;
  if (onlyLooks(step)) return undefined;
  if (policy.mode === 'plan') return frozen(policy, subject);
  if (policy.confinement === 'none') return undefined;
  const writes = step.writes.filter((path) => path.startsWith('/') && !isSink(path));
  if (policy.confinement === 'read-only') {
    return writes.length > 0 || !policy.hasSandbox ? frozen(policy, subject) : undefined;
  }
  const stray = writes.find((path) => !isWithin(path, policy.workspace));
  if (stray) return deny(`This run writes only in the workspace and $TMPDIR, and ${stray} is outside.`);
  if (policy.hasSandbox || step.isLauncher) return undefined;
  return (
    stepPermission(policy, { tool }, step) ??
    ask(
      `There is no sandbox here to keep ${describeStep(step)} in the workspace.`,
      ...(step.unreadable ? [] : [commandRule({ tool }, exactCommand(spelling(step) || step.text))]),
    )
  );
}

function decideLook(policy: Policy, tool: string, step: Step): Decision {
  const isOpen = (path: string): boolean =>
    !isUnknown(path) &&
    (isSink(path) || isReadable(policy, path) || pathPermission(policy, '', 'read', path) !== undefined);
  return step.reads.every(isOpen) ? LOOKS : decideStep(policy, { tool }, { ...step, isLauncher: false });
}

/** A rule for a command does not cover where its output is sent. */
function decideOutput(policy: Policy, step: Step, path: string): Decision {
  if (!isUnknown(path) && isWithin(path, policy.workspace)) return decideWrite(policy, '', path);
  if (isUnknown(path)) return commandByMode(policy, `writing ${path} by ${describeStep(step)}`);
  return (
    pathPermission(policy, '', 'write', path) ??
    commandByMode(policy, `writing ${path}`, `edit_file(${exactPath(path)})`)
  );
}

function decidePart(policy: Policy, tool: string, step: Step): (Decision | undefined)[] {
  const outputs = step.outputs.filter((path) => !isSink(path));
  const itself = { ...step, writes: step.writes.filter((path) => !outputs.includes(path)) };
  return [
    confine(policy, tool, step),
    onlyLooks(itself) ? decideLook(policy, tool, itself) : decideStep(policy, { tool }, itself),
    ...outputs.map((path) => decideOutput(policy, step, path)),
  ];
}

/** The limits that no mode or rule lifts. They also hold on the device `local`, which is this machine. */
export function guardHost(policy: Policy, tool: string, steps: Step[], scripts: Scripts = {}): Decision {
  return strictest(steps.flatMap((step) => [...guardStep(policy, tool, step, scripts), guardLab(step)]));
}

export function decideExec(policy: Policy, tool: string, { command, scripts }: Exec): Decision {
  const place = hostPlace(policy);
  const { steps } = analyzeShell(command, { ...place, scripts });
  const guard = guardHost(policy, tool, steps, scripts);
  // cmd runs a git.cmd in the workspace in place of git.
  const standIns = isOnWindows(place.cwd) && { scripts };
  // A variable's value is only a guess, so it may be a reason to refuse a command, but never to allow it.
  const parts = analyzeShell(command, { ...place, keepsVariables: true, ...standIns })
    .steps.filter((step) => step.foundIn === undefined && step.remote === undefined)
    .flatMap((step) => decidePart(policy, tool, step));
  return keepGraveForUser(strictest([guard, ...parts]), steps);
}
