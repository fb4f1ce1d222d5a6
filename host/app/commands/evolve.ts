// `moss evolve` and /developer.
import type { Command } from 'commander';
import { evolve, type Evolution } from '../../evolve/evolve.ts';
import { awaitingHooks } from '../verdict-hooks.ts';
import { addAgentFlags, type AgentFlags } from './agent-flags.ts';
import type { GoalFrontEnd } from './front-end.ts';
import { duration, once, oneOf, wholeNumber } from './flags.ts';
import {
  addRepairFlag,
  addSealFlags,
  addSpendingFlags,
  budgetFrom,
  type BudgetFlags,
} from './budget-flags.ts';

export interface EvolveFlags extends Omit<Evolution, 'budget' | 'commandTimeoutMs'>, BudgetFlags, AgentFlags {
  acceptTimeout?: number;
  detach?: boolean;
  json?: boolean;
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
  addSpendingFlags(addRepairFlag(command)).option(
    '--max-items <n>',
    'commits before it stops (default: 5)',
    wholeNumber(1),
  );
  return addAgentFlags(command.optionsGroup('Model and permissions:'))
    .optionsGroup('Options:')
    .option('--detach', 'run on in the background; "moss attach" watches it')
    .option('--json', 'print the run record');
}

export async function evolveCommand(flags: EvolveFlags, front: GoalFrontEnd): Promise<void> {
  if (flags.detach && front.detach) return front.detach();
  const { accept, setup, protect, unprotect, branch, sandbox, maxItems, maxFailures } = flags;
  const terms = { accept, setup, protect, unprotect, commandTimeoutMs: flags.acceptTimeout };
  const evolution = { ...terms, branch, sandbox, maxItems, maxFailures, budget: budgetFrom(flags) };
  const agent = await front.agent();
  const { signal, listener } = front.watch('evolve');
  await front.conclude(
    await awaitingHooks(agent, (hooked) => evolve(hooked, evolution, { signal, listener })),
  );
}
