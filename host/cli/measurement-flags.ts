// The flags that choose boards, which `moss check` and `moss goal` share.
import type { Command } from 'commander';
import type { Check } from '../check/check.ts';
import { selectDevices } from '../device/select.ts';
import { askLine, canAsk } from './ask.ts';
import { repeated, wholeNumber } from './flags.ts';
import { note } from './print.ts';

export interface BoardFlags {
  device?: string;
  devices?: string;
  label?: string[];
  all?: boolean;
  canary?: number;
  concurrency?: number;
}

export function addBoardFlags(command: Command): Command {
  return command
    .option('--device <id>', 'the board to measure on; "local" is this machine')
    .option('--devices <a,b>', 'several boards, which must all pass')
    .option('--label <k=v>', 'the boards with this label (repeatable)', repeated)
    .option('--all', 'every registered board')
    .option('--canary <n>', 'measure n boards first, and stop unless they pass', wholeNumber(1))
    .option('--concurrency <n>', 'boards measured at once (default: 16)', wholeNumber(1));
}

/** A check file runs on `local` only where that is named, so that CI never passes by measuring its runner. */
export function chooseBoards(flags: BoardFlags, check: Check): Promise<string[]> {
  return selectDevices(
    { ...flags, labels: flags.label },
    {
      preferred: check.device,
      fallback: check.file === undefined ? 'local' : undefined,
      choose: canAsk() ? (ids) => askLine(`Which device (${ids.join(', ')})`) : undefined,
      onLocalFallback: () => note('No device is registered, so this runs on "local": this machine.', 'dim'),
    },
  );
}
