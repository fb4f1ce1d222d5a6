// Parsers for flag values, in the form that commander takes.
import { InvalidArgumentError } from 'commander';
import { parseDuration } from '../../shared/duration.ts';
import { didYouMean } from '../../shared/spelling.ts';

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

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError('It must be a duration with its unit, such as 500ms, 30s, 5m, 8h or 7d.');
}

/** `acceptEdits` and `ACCEPT_EDITS` are the same word as `accept-edits`. */
export function oneOf<Word extends string>(words: readonly Word[]): (text: string) => Word {
  const letters = (word: string): string => word.toLowerCase().replaceAll(/[^a-z]/g, '');
  return (text) => {
    const word = words.find((candidate) => letters(candidate) === letters(text));
    if (word !== undefined) return word;
    throw new InvalidArgumentError(`It must be one of ${words.join(', ')}.${didYouMean(text, words)}`);
  };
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
