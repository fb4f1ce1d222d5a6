import { InvalidArgumentError } from 'commander';
import { duration } from '../app/commands/flags.ts';

/** For a flag whose duration a timer must be able to wait for. */
export function timeLimit(text: string): number {
  const ms = Math.ceil(duration(text));
  if (ms > 0 && ms <= 7 * 86_400_000) return ms;
  throw new InvalidArgumentError('It must be above 0, and at most 7d.');
}
