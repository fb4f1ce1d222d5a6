// Parsers for flag values, in the form that commander takes.
import { InvalidArgumentError, type Command } from 'commander';
import { parseDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { didYouMean } from '../../../shared/spelling.ts';

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

export function positiveNumber(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError('It must be a number above 0.');
}

export function percentage(text: string): number {
  const amount = /^\s*(\d+(?:\.\d+)?|\.\d+)\s*%?\s*$/.exec(text)?.[1];
  if (amount !== undefined) return Number(amount);
  throw new InvalidArgumentError('It must be a percentage, such as 5%.');
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError('It must be a duration with its unit, such as 500ms, 30s, 5m, 8h or 7d.');
}

/** The words that each parser from `oneOf` takes, for completion. */
export const WORDS_OF = new WeakMap<object, readonly string[]>();

/** `acceptEdits` and `ACCEPT_EDITS` are the same word as `accept-edits`. */
export function oneOf<Word extends string>(words: readonly Word[]): (text: string) => Word {
  const letters = (word: string): string => word.toLowerCase().replaceAll(/[^a-z]/g, '');
  const parse = (text: string): Word => {
    const word = words.find((candidate) => letters(candidate) === letters(text));
    if (word !== undefined) return word;
    throw new InvalidArgumentError(`It must be one of ${words.join(', ')}.${didYouMean(text, words)}`);
  };
  WORDS_OF.set(parse, words);
  return parse;
}

/** For a flag that may be given many times. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** For a flag whose first value must not be dropped in silence, as that of an acceptance. */
export function once(text: string, earlier: string | undefined): string {
  if (earlier === undefined) return text;
  throw new InvalidArgumentError('It may be given only once. Join commands with &&.');
}

/** These say what is run, and where. Of a limit or a model the last one counts, as a shell alias expects. */
const SAID_ONCE =
  /^(devices?|run|build|deploy|start|health|setup|workflow|parser|frame|log|focus|html|junit|baseline|maximize|minimize)$/;

/** `--device a --device b` would otherwise pass on b alone. */
export function refuseRepeats(command: Command): Command {
  for (const option of command.options.filter((one) => SAID_ONCE.test(one.name()))) {
    const given = new Set<string>();
    command.on(`option:${option.name()}`, (text: string) => {
      if (given.add(text).size === 1 || Array.isArray(command.getOptionValue(option.attributeName()))) return;
      command.error(
        `error: option '${option.flags}' takes one value, and was given "${[...given].join('" and "')}"`,
      );
    });
  }
  return command;
}

/** For flags that would have no effect. `isUseless` gets names as commander spells them, such as `maxTurns`. */
export function refuseFlags(flags: object, isUseless: (name: string) => boolean, why: string): void {
  const [name] = Object.entries(flags).find(([key, value]) => value !== undefined && isUseless(key)) ?? [];
  if (name === undefined) return;
  const flag = `--${name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  throw new MossError(Exit.usage, `${why}, so ${flag} would do nothing.`, { next: `Leave out ${flag}.` });
}

/** For a flag whose duration a timer must be able to wait for. */
export function timeLimit(text: string): number {
  const ms = Math.ceil(duration(text));
  if (ms > 0 && ms <= 7 * 86_400_000) return ms;
  throw new InvalidArgumentError('It must be above 0, and at most 7d.');
}
