// Decisions about boards. What is dangerous there needs a confirmation in every mode.
import { posix } from 'node:path';
import {
  commandRule,
  decideStep,
  describeStep,
  isCommandRule,
  spelling,
  stepRestriction,
} from './commands.ts';
import { allow, ask, byMode, frozen, permission, restriction, strictest, type Decision } from './decision.ts';
import type { Effect } from './effect.ts';
import { readHazard, writeHazard } from './hazards/files.ts';
import type { Hazard } from './hazards/hazard.ts';
import { hazardsOf } from './hazards/steps.ts';
import type { Policy } from './policy.ts';
import { concerns, exactCommand, exactPath, fitsCommand, fitsPath, type Rule } from './rule.ts';
import { analyzeShell } from './shell/analyze.ts';
import { onlyLooks } from './shell/looks.ts';
import { BOARD_HOME, type Step } from './shell/step.ts';

type Access = 'device_read' | 'device_write';

const BOARD = { cwd: BOARD_HOME, home: BOARD_HOME };

export function boardPath(path: string): string {
  return posix.resolve(BOARD_HOME, path.replace(/^~(?=\/|$)/, BOARD_HOME));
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
function namesHazard({ pattern = '' }: Rule, { kind }: Hazard): boolean {
  const example = pattern.replaceAll(/(?<!\\)\*/g, (_star, at: number) =>
    /[ /]/.test(pattern.charAt(at - 1)) ? '$ANY' : '',
  );
  const { steps } = analyzeShell(example.replaceAll('\\*', '*'), BOARD);
  return steps.some((step) => hazardsOf(step, BOARD_HOME).some((hazard) => hazard.kind === kind));
}

function decideHazard(policy: Policy, tool: string, device: string, step: Step, hazard: Hazard): Decision {
  const runner = { tool, device };
  const text = step.text.replaceAll(BOARD_HOME, '~');
  const names = [text, spelling(step), step.words.join(' ')];
  const isExact = (rule: Rule): boolean => rule.pattern === exactCommand(text);
  const allowed = permission(
    policy,
    (rule) =>
      isCommandRule(rule, runner) &&
      (isExact(rule) || (names.some((name) => fitsCommand(rule, name)) && namesHazard(rule, hazard))),
  );
  const reason = `On ${device}, ${describeStep({ ...step, text })} ${hazard.what}.`;
  // The same words may run something else next time.
  const always = hazard.kind === 'unreadable' ? [] : [commandRule(runner, exactCommand(text))];
  return confirm(policy, hazard, reason, allowed, always);
}

function pathRestriction(
  policy: Policy,
  tool: string,
  device: string,
  access: Access,
  path: string,
): Decision | undefined {
  return restriction(
    policy,
    `${access === 'device_read' ? 'reading' : 'writing'} ${path.replace(BOARD_HOME, '~')} on ${device}`,
    (rule) => concerns(rule, tool, access, device) && fitsPath(rule, path, BOARD),
  );
}

/** What holds for a step on a board however it got there: restrictions, hazards and read-only runs. */
export function guardBoardStep(
  policy: Policy,
  tool: string,
  device: string,
  step: Step,
): (Decision | undefined)[] {
  return [
    stepRestriction(policy, { tool, device }, step),
    onlyLooks(step) ? undefined : frozen(policy, `running ${describeStep(step)} on ${device}`),
    ...step.reads.map((path) => pathRestriction(policy, '', device, 'device_read', path)),
    ...step.writes.map((path) => pathRestriction(policy, '', device, 'device_write', path)),
    ...hazardsOf(step, BOARD_HOME).map((hazard) => decideHazard(policy, tool, device, step, hazard)),
  ];
}

export function decideDeviceExec(
  policy: Policy,
  tool: string,
  effect: Extract<Effect, { kind: 'device_exec' }>,
): Decision {
  const { device, command, scripts } = effect;
  const place = { cwd: boardPath(effect.cwd ?? '.'), home: BOARD_HOME };
  const guards = analyzeShell(command, { ...place, scripts }).steps.flatMap((step) =>
    guardBoardStep(policy, tool, device, step),
  );
  const written = analyzeShell(command, { ...place, keepsVariables: true }).steps;
  const parts = written
    .filter((step) => step.foundIn === undefined && !onlyLooks(step))
    .map((step) => decideStep(policy, { tool, device }, step));
  return strictest([...guards, ...parts]);
}

export function decideDeviceFile(
  policy: Policy,
  tool: string,
  effect: Extract<Effect, { kind: Access }>,
): Decision {
  const { kind, device } = effect;
  const path = boardPath(effect.path);
  const name = path.replace(BOARD_HOME, '~');
  const isRead = kind === 'device_read';
  const hazardOf = isRead ? readHazard : writeHazard;
  const subject = `writing ${name} on ${device}`;
  const always = `device_file_${isRead ? 'read' : 'write'}@${device}(${exactPath(name)})`;
  const fits = (rule: Rule): boolean => concerns(rule, tool, kind, device) && fitsPath(rule, path, BOARD);
  const hazard = hazardOf(path);
  const namesIt = (rule: Rule): boolean =>
    fits(rule) && hazardOf(boardPath((rule.pattern ?? '').replaceAll('*', 'x')))?.kind === hazard?.kind;
  return strictest([
    pathRestriction(policy, tool, device, kind, path),
    hazard &&
      confirm(policy, hazard, `On ${device}, this ${hazard.what}.`, permission(policy, namesIt), [always]),
    isRead
      ? allow('Reading a board is allowed.')
      : (frozen(policy, subject) ?? permission(policy, fits) ?? byMode(policy, subject, always)),
  ]);
}
