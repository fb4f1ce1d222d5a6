// The flags that choose boards, which every command that can work on several shares.
import type { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import type { BoardChoice } from '../boards.ts';
import { refuseFlags, repeated, wholeNumber } from './flags.ts';

export interface BoardFlags {
  device?: string;
  devices?: string;
  label?: string[];
  all?: boolean;
  canary?: number;
  concurrency?: number;
}

const MEASURING = {
  device: 'the board to measure on; "local" is this machine',
  devices: 'several boards, which must all pass',
  canary: 'measure n boards first, and stop unless they pass',
  concurrency: 'boards measured at once (default: 16)',
};

/** For a command whose first argument is a board. */
export const IN_PLACE_OF_ID: typeof MEASURING = {
  device: 'the same as <id>',
  devices: 'several boards, in place of <id>',
  canary: 'n boards go first, and the others only if those succeed',
  concurrency: 'boards at once (default: 16)',
};

export function addBoardFlags(command: Command, help = MEASURING): Command {
  return command
    .option('--device <id>', help.device)
    .option('--devices <a,b>', help.devices)
    .option('--label <k=v>', 'the boards with this label (repeatable)', repeated)
    .option('--all', 'every registered board')
    .option('--canary <n>', help.canary, wholeNumber(1))
    .option('--concurrency <n>', help.concurrency, wholeNumber(1));
}

export function boardChoice({ device, devices, label, all, canary, concurrency }: BoardFlags): BoardChoice {
  return { device, devices, labels: label, all, canary, concurrency };
}

/**
 * Takes the board off the front of a command's words, unless flags name it. Flags for several boards give a
 * choice even where one board fits it, so that the form of the output does not depend on the labels.
 */
export function boardsAndWords(words: string[], flags: BoardFlags): [string | BoardChoice, string[]] {
  const { device, devices, label, all, canary, concurrency } = flags;
  if (devices !== undefined || label !== undefined || all) return [boardChoice(flags), words];
  const [id, ...rest] = device === undefined ? words : [device, ...words];
  if (id === undefined) refuse('No board was named.', 'Give its id, or --devices, --label or --all.');
  if (id.includes(',')) return [{ devices: id, canary, concurrency }, rest];
  refuseFlags({ canary, concurrency }, () => true, `${id} is one board`);
  return [id, rest];
}

/** The same, for a command that takes one more word. `what` names that word. */
export function boardsAndWord(
  given: (string | undefined)[],
  flags: BoardFlags,
  what: string,
): [string | BoardChoice, string] {
  const [boards, [word, extra]] = boardsAndWords(
    given.filter((one) => one !== undefined),
    flags,
  );
  if (word === undefined) refuse(`The ${what} is missing.`, 'Give it after the board. Add --help for usage.');
  if (extra === undefined) return [boards, word];
  refuse(`Boards were named both by a flag and as "${word}".`, `Leave out the flag, or "${word}".`);
}
