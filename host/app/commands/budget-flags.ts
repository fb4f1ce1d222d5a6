// The flags that `goal`, `loop` and `task resume` share.
import { Option, type Command } from 'commander';
import type { Budget } from '../../goal/goal.ts';
import { duration, positiveNumber, repeated, wholeNumber } from './flags.ts';

export interface BudgetFlags {
  maxRepairs?: number;
  maxAttempts?: number;
  maxTurns?: number;
  maxTokens?: number;
  maxCost?: number;
  maxDuration?: number;
  /** A loop's name for its repairs. */
  max?: number;
}

export function addBudgetFlags(command: Command): Command {
  return addSpendingFlags(
    command.option('--max-turns <n>', 'model requests in all (default: 200)', wholeNumber(1)),
  );
}

export function addSpendingFlags(command: Command): Command {
  return command
    .option('--max-tokens <n>', 'tokens in all, in and out', wholeNumber(1))
    .option('--max-cost <usd>', 'cost in all; needs pricing.models', positiveNumber)
    .option('--max-duration <time>', 'running time in all, such as 30m', duration);
}

export function addRepairFlag(command: Command): Command {
  return command
    .option('--max-repairs <n>', 'times that a failure goes back to the model (default: 3)', wholeNumber(0))
    .addOption(
      new Option('--max-attempts <n>', 'attempts in all (default: 4, or 10 for a figure to improve)')
        .argParser(wholeNumber(1))
        .conflicts(['maxRepairs', 'max']),
    );
}

export function addResumeFlags(command: Command): Command {
  command
    .option('--reseal', 'take the sealed files as they are now')
    .option('--detach', 'go on in the background')
    .option('--json', 'print the run record')
    .optionsGroup('New totals for its budgets:')
    .addOption(
      new Option('--max <n>', "a loop's iterations").argParser(wholeNumber(1)).conflicts('maxRepairs'),
    );
  return addBudgetFlags(addRepairFlag(command));
}

export function budgetFrom({
  max,
  maxRepairs = max,
  maxAttempts,
  maxTurns,
  maxTokens,
  maxCost,
  maxDuration,
}: BudgetFlags): Partial<Budget> {
  return { maxRepairs, maxAttempts, maxTurns, maxTokens, maxCostUsd: maxCost, maxDurationMs: maxDuration };
}

export interface SealFlags {
  protect?: string[];
  unprotect?: string[];
  review?: boolean;
}

export const addReviewFlag = (command: Command): Command =>
  command.option('--no-review', "pass without a fresh reviewer's look at the model's changes");

export function addSealFlags(command: Command): Command {
  return command
    .option('--protect <glob>', 'seal these paths too (repeatable)', repeated)
    .option('--unprotect <glob>', 'let the model change these sealed paths (repeatable)', repeated);
}
