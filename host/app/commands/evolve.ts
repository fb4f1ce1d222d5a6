// What `moss evolve` and /developer share.
import type { Command } from 'commander';
import type { Evolution } from '../../evolve/evolve.ts';
import { duration, once, oneOf, wholeNumber } from './flags.ts';
import {
  addRepairFlag,
  addSealFlags,
  addSpendingFlags,
  budgetFrom,
  type BudgetFlags,
} from './budget-flags.ts';

export interface EvolveFlags extends Omit<Evolution, 'budget' | 'commandTimeoutMs'>, BudgetFlags {
  acceptTimeout?: number;
}

export function addEvolveFlags(command: Command): Command {
  command
    .optionsGroup('Acceptance:')
    .option(
      '--accept <command>',
      "must exit 0 at the start and for each item (default: the project's tests)",
      once,
    )
    .option('--setup <command>', 'makes what git ignores in each clean copy, such as "npm ci"', once)
    .option('--accept-timeout <time>', 'for --accept and --setup (default: 30m)', duration);
  addSealFlags(command)
    .optionsGroup('Where:')
    .option('--branch <name>', 'takes the commits (default: moss/evolve)', once)
    .option(
      '--sandbox <kind>',
      'offline, online or off (default: offline)',
      oneOf(['offline', 'online', 'off']),
    )
    .optionsGroup('Budgets:')
    .option(
      '--max-failures <n>',
      'tries of one item that may fail before it halts (default: 2)',
      wholeNumber(1),
    )
    .option('--max-turns <n>', 'model requests of each lane (default: 50)', wholeNumber(1));
  return addSpendingFlags(addRepairFlag(command));
}

export function evolutionFrom(flags: EvolveFlags): Evolution {
  const { accept, setup, protect, unprotect, branch, sandbox, maxItems, maxFailures } = flags;
  const terms = { accept, setup, protect, unprotect, commandTimeoutMs: flags.acceptTimeout };
  return { ...terms, branch, sandbox, maxItems, maxFailures, budget: budgetFrom(flags) };
}
