// Decisions about boards. What is dangerous there needs a confirmation in every mode.
import { posix } from 'node:path';
import {
  commandRule,
  decideStep,
  describeStep,
  isCommandRule,
  spelling,
  stepRestriction,
  type Runner,
} from './commands.ts';
import {
  allow,
  ask,
  byMode,
  frozen,
  LOOKS,
  permission,
  restriction,
  strictest,
  type Decision,
} from './decision.ts';
import type { Effect, Scripts } from './effect.ts';
import { keepGraveForUser } from './grave.ts';
import { readHazard, writeHazard } from './hazards/files.ts';
import type { Hazard } from './hazards/hazard.ts';
import { hazardsOf } from './hazards/steps.ts';
import type { Policy } from './policy.ts';
import { concerns, exactCommand, exactPath, fitsCommand, fitsPath, type Rule } from './rule.ts';
import { analyzeShell } from './shell/analyze.ts';
import { onlyLooks } from './shell/looks.ts';
import { BOARD_HOME, type Place, type Step } from './shell/step.ts';

type Access = 'device_read' | 'device_write';

type Exec = Extract<Effect, { kind: 'device_exec' }>;

/** A relative path, or `~/`, starts at the login's home. */
export function boardPath(path: string, home: string): string {
  return posix.resolve(home, path.replace(/^~(\/+|$)/, ''));
}

function shown(text: string): string {
  return text.replaceAll(BOARD_HOME, '~');
}

function confirm(
  policy: Policy,
  hazard: Hazard,
  reason: string,
  allowed: Decision | undefined,
  always: string[],
): Decision {
  const trusted = policy.trustDevice ? allow(`${reason} --trust-device allows it.`) : undefined;
  return { ...(allowed ?? trusted ?? ask(reason, ...always)), hazard: hazard.kind };
}

/** `device_exec(cat *)` was not written with /etc/shadow in mind: a rule must itself spell out the danger. */
function namesHazard({ pattern = '*' }: Rule, { kind }: Hazard, home: string): boolean {
  const example = pattern.replaceAll(/(?<=[ /])\*/g, '$$ANY').replaceAll(/:?(?<!\\)\*/g, '');
  const { steps } = analyzeShell(example.replaceAll('\\*', '*'), { cwd: home, home });
  return steps.some((step) => hazardsOf(step).some((hazard) => hazard.kind === kind));
}

function decideHazard(policy: Policy, runner: Required<Runner>, step: Step, hazard: Hazard): Decision {
  const text = shown(step.text);
  const names = [text, spelling(step), step.words.join(' ')];
  const covers = (rule: Rule): boolean =>
    rule.pattern === exactCommand(text) ||
    (names.some((name) => fitsCommand(rule, name, step.home)) && namesHazard(rule, hazard, step.home));
  const allowed = permission(policy, (rule) => isCommandRule(rule, runner) && covers(rule));
  const reason = `On ${runner.device}, ${describeStep({ ...step, text })} ${hazard.what}.`;
  // The same words may run something else next time.
  const always = hazard.kind === 'unreadable' ? [] : [commandRule(runner, exactCommand(text))];
  return confirm(policy, hazard, reason, allowed, always);
}

function pathRestriction(
  policy: Policy,
  { tool, device }: Required<Runner>,
  access: Access,
  path: string,
  home: string,
): Decision | undefined {
  return restriction(
    policy,
    `${access === 'device_read' ? 'reading' : 'writing'} ${shown(path)} on ${device}`,
    (rule) => concerns(rule, tool, access, device) && fitsPath(rule, path, { cwd: home, home }),
  );
}

/** What holds for a step on a board however it got there: restrictions, hazards and read-only runs. */
export function guardBoardStep(
  policy: Policy,
  runner: Required<Runner>,
  step: Step,
): (Decision | undefined)[] {
  const byPath = { tool: '', device: runner.device };
  return [
    stepRestriction(policy, runner, step),
    onlyLooks(step) ? undefined : frozen(policy, `running ${describeStep(step)} on ${runner.device}`),
    ...step.reads.map((path) => pathRestriction(policy, byPath, 'device_read', path, step.home)),
    ...step.writes.map((path) => pathRestriction(policy, byPath, 'device_write', path, step.home)),
    ...hazardsOf(step).map((hazard) => decideHazard(policy, runner, step, hazard)),
  ];
}

function boardPlace({ home = BOARD_HOME, cwd = '.' }: Exec): Place {
  return { cwd: boardPath(cwd, home), home };
}

/**
 * The steps that the model is responsible for. If the user wrote the command, only those added by the model's edits.
 */
export function modelsSteps(effect: Exec): Step[] {
  const stepsWith = (scripts: Scripts | undefined): Step[] =>
    analyzeShell(effect.command, { ...boardPlace(effect), scripts }).steps;
  const keyOf = (step: Step): string => JSON.stringify([step.words, step.text, hazardsOf(step)]);
  const users = new Set(effect.usersScripts && stepsWith(effect.usersScripts).map(keyOf));
  return stepsWith(effect.scripts).filter((step) => users.size === 0 || !users.has(keyOf(step)));
}

export function decideDeviceExec(policy: Policy, tool: string, effect: Exec): Decision {
  const runner = { tool, device: effect.device };
  const models = modelsSteps(effect);
  const guards = models.flatMap((step) => guardBoardStep(policy, runner, step));
  if (effect.usersScripts) {
    return strictest([
      ...guards,
      frozen(policy, `running a check on ${effect.device}`) ?? allow('The user wrote this check.'),
    ]);
  }
  const { steps } = analyzeShell(effect.command, { ...boardPlace(effect), keepsVariables: true });
  const parts = steps
    .filter((step) => step.foundIn === undefined)
    .map((step) => (onlyLooks(step) ? LOOKS : decideStep(policy, runner, step)));
  return keepGraveForUser(strictest([...guards, ...parts]), models, effect.device);
}

export function decideDeviceFile(
  policy: Policy,
  tool: string,
  effect: Extract<Effect, { kind: Access }>,
): Decision {
  const { kind, device, home = BOARD_HOME } = effect;
  const path = boardPath(effect.path, home);
  const isRead = kind === 'device_read';
  const hazardOf = isRead ? readHazard : writeHazard;
  const subject = `writing ${shown(path)} on ${device}`;
  const always = `device_file_${isRead ? 'read' : 'write'}@${device}(${exactPath(shown(path))})`;
  const fits = (rule: Rule): boolean =>
    concerns(rule, tool, kind, device) && fitsPath(rule, path, { cwd: home, home });
  const hazard = hazardOf(path);
  const namesIt = (rule: Rule): boolean =>
    fits(rule) && hazardOf(boardPath((rule.pattern ?? '').replaceAll('*', 'x'), home))?.kind === hazard?.kind;
  return strictest([
    pathRestriction(policy, { tool, device }, kind, path, home),
    hazard &&
      confirm(policy, hazard, `On ${device}, this ${hazard.what}.`, permission(policy, namesIt), [always]),
    isRead ? LOOKS : (frozen(policy, subject) ?? permission(policy, fits) ?? byMode(policy, subject, always)),
  ]);
}
