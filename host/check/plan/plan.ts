// From what the user asked for to a plan of rounds. All that can be wrong with it is refused here, before any runs.
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import type { Objective, Plan } from '../../ledger/events/plan.ts';
import { requireKnown } from '../compare/known.ts';
import { boundedBy, parseObjective } from '../compare/objective.ts';
import { withVariables } from '../definition/variables.ts';
import { findBaseline, type Subject } from './baseline.ts';
import { MOST_REPEATS, MOST_ROUNDS, MOST_VARIANTS, type PlanOptions } from './options.ts';

type Asked = PlanOptions & { detach?: boolean; failFast?: boolean; canary?: number };

/** Every combination, with the last variable changing fastest. */
function variantsOf(check: Check, { sweep = {}, set = {}, repeat = 1 }: Asked): Record<string, string>[] {
  const axes = Object.entries(sweep).map(([name, values]) => ({ name, values: values.map(String) }));
  const count = axes.reduce((product, { values }) => product * values.length, 1);
  if (count > MOST_VARIANTS)
    refuse(
      `The sweep has ${count} variants, and at most ${MOST_VARIANTS} are allowed.`,
      'Sweep fewer values, or one variable at a time.',
    );
  if (count * repeat > MOST_ROUNDS)
    refuse(
      `That is ${count * repeat} runs, and at most ${MOST_ROUNDS} are allowed.`,
      'Sweep fewer values, or repeat less.',
    );
  let variants: Record<string, string>[] = [{}];
  for (const { name, values } of axes) {
    if (values.length === 0 || values.includes(''))
      refuse(`The sweep of ${name} lacks a value.`, `Write it as in ${name}=1,2,4.`);
    const twice = values.find((value, index) => values.indexOf(value) !== index);
    if (twice !== undefined)
      refuse(`The sweep of ${name} has ${twice} twice.`, 'To measure each again, use --repeat.');
    if (Object.hasOwn(set, name)) refuse(`${name} is both set and swept.`, 'Keep one of them.');
    variants = variants.flatMap((variant) => values.map((value) => ({ ...variant, [name]: value })));
  }
  for (const variant of variants) withVariables(check, variant);
  return variants;
}

function objectiveFor({ check, workspace }: Subject, { maximize, minimize }: Asked): Objective | undefined {
  const text = maximize ?? minimize;
  if (text === undefined) return boundedBy(check)[0];
  const objective = parseObjective(text, maximize === undefined ? 'lower' : 'higher', check);
  requireKnown(check, objective, workspace);
  return objective;
}

function refuseClashes(asked: Asked, isSweep: boolean): void {
  const { repeat, maximize, minimize, baseline, threshold } = asked;
  const isCompared = baseline !== undefined;
  if (repeat !== undefined && !(Number.isInteger(repeat) && repeat >= 1 && repeat <= MOST_REPEATS))
    refuse(`A check can be repeated from 1 to ${MOST_REPEATS} times.`);
  if (maximize !== undefined && minimize !== undefined)
    refuse(
      '--maximize does not go with --minimize.',
      'Keep one, and bound the other figure with a criterion.',
    );
  if ((maximize ?? minimize) !== undefined && !isSweep)
    refuse('--maximize and --minimize choose among the variants of a sweep.', 'Add --sweep NAME=a,b,c.');
  if (threshold !== undefined && !isCompared) refuse('--threshold needs a baseline.', 'Add --baseline REV.');
  if (threshold !== undefined && !(threshold > 0 && threshold < 100))
    refuse('The threshold must be above 0% and below 100%.', 'Write it as in --threshold 5%.');
  if (isCompared && isSweep)
    refuse(
      '--baseline does not go with --sweep.',
      'Sweep first, then put the best variant in the check\'s "env:" and compare that.',
    );
  if (isCompared && (asked.failFast || asked.canary !== undefined))
    refuse('A comparison needs whole runs on every board.', 'Leave out --fail-fast and --canary.');
  if (asked.detach && (isCompared || isSweep || (repeat ?? 1) > 1))
    refuse(
      'The host starts each run of a repeat, a sweep or a comparison, and --detach leaves.',
      'Leave out --detach.',
    );
}

/** Undefined where one round is all that is asked for. */
export function planOf(subject: Subject, asked: Asked): Plan | undefined {
  const { baseline, repeat = 1, sweep = {} } = asked;
  const isSweep = Object.keys(sweep).length > 0;
  refuseClashes(asked, isSweep);
  if (isSweep && subject.check.attach)
    refuse(
      'A sweep cannot change the variables of a process that is running already.',
      'Start it with "run" in place of "attach".',
    );
  if (baseline !== undefined) return { kind: 'baseline', ...findBaseline(subject, { ...asked, baseline }) };
  if (!isSweep) return repeat > 1 ? { kind: 'repeat', repeat } : undefined;
  return {
    kind: 'sweep',
    repeat,
    variants: variantsOf(subject.check, asked),
    objective: objectiveFor(subject, asked),
  };
}
