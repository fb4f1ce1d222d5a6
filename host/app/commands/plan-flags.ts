// The flags that ask for more than one round.
import { type Command, InvalidArgumentError } from 'commander';
import { MOST_REPEATS, MOST_VARIANTS, type PlanOptions } from '../../check/plan/options.ts';
import { percentage, wholeNumber } from './flags.ts';

/** For `NAME=VALUE`, once for each name. */
function assigned<Value>(example: string, read: (text: string) => Value) {
  return (text: string, earlier: Record<string, Value> = {}): Record<string, Value> => {
    const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined)
      throw new InvalidArgumentError(`Write it as in ${example}.`);
    if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} is given twice.`);
    return { ...earlier, [name]: read(value) };
  };
}

const valuesIn = (text: string): string[] => text.split(/[,，]/).map((value) => value.trim());

export function addPlanFlags(command: Command): Command {
  return command
    .option(
      '--set <name=value>',
      'a variable, in place of that in env: (repeatable)',
      assigned('RES=640', String),
    )
    .option('--repeat <n>', 'measure n times; it passes only if every run does', wholeNumber(1, MOST_REPEATS))
    .option(
      '--sweep <name=a,b,c>',
      `measure each value (repeatable, ${MOST_VARIANTS} variants at most)`,
      assigned('RES=320,640', valuesIn),
    )
    .option('--maximize <metric>', "the figure that picks a sweep's best variant, such as fps")
    .option('--minimize <metric>', 'the same, where less is better, such as latency.p99')
    .option('--baseline <rev|run|file>', 'compare with a git revision, a stored run or its JSON export')
    .option(
      '--threshold <percent>',
      'how much worse than the baseline a figure may be (default: 5%)',
      percentage,
    )
    .option('--shard <i/n>', 'measure one part of the boards and variants, for "moss runs merge"');
}

export function planChoice(flags: PlanOptions): PlanOptions {
  const { set, repeat, sweep, maximize, minimize, baseline, threshold, shard } = flags;
  return { set, repeat, sweep, maximize, minimize, baseline, threshold, shard };
}
