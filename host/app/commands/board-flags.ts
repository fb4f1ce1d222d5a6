// The flags that choose boards, which `moss check` and `moss goal` share.
import type { Command } from 'commander';
import type { BoardChoice } from '../boards.ts';
import { repeated, wholeNumber } from './flags.ts';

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

export function boardChoice({ device, devices, label, all, canary, concurrency }: BoardFlags): BoardChoice {
  return { device, devices, labels: label, all, canary, concurrency };
}
