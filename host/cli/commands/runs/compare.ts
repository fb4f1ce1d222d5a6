import { type Command, InvalidArgumentError } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { formatFigure } from '../../../check/definition/criterion-text.ts';
import type { BoardComparison, Change, Comparison } from '../../../report/compare.ts';
import { print, printJson } from '../../print.ts';
import { paint } from '../../../view/colour.ts';
import { type Cell, formatTable } from '../../../view/table.ts';
import { compareRuns } from '../../../app/runs/evidence.ts';

function percentage(text: string): number {
  const amount = /^\s*(\d+(?:\.\d+)?|\.\d+)\s*%?\s*$/.exec(text)?.[1];
  if (amount !== undefined) return Number(amount);
  throw new InvalidArgumentError('It must be a percentage, such as 5%.');
}

function rowOf({ metric, unit, a, b, changePercent, regressed }: Change): Cell[] {
  const figures = [a, b].map((value) => (value === null ? '-' : formatFigure(value, unit)));
  const rounded = Number(changePercent?.toFixed(1));
  const change = changePercent === null ? '' : `${rounded > 0 ? '+' : ''}${rounded.toFixed(1)}%`;
  return [metric, ...figures, change, regressed ? { text: 'REGRESSED', style: 'red' } : ''];
}

function printBoard({ a, b, changes, broken, notes }: BoardComparison): void {
  print(`\n${formatTable([a === b ? a : `${a} → ${b}`, 'A', 'B', 'Change', ''], changes.map(rowOf))}`);
  for (const text of broken) print(paint('red', text));
  for (const text of notes) print(paint('yellow', `Note: ${text}`));
}

function printComparison({ a, b, boards, missing, thresholdPercent, regressed }: Comparison): void {
  print(`A: ${a}\nB: ${b}`);
  for (const board of boards) printBoard(board);
  if (missing.length > 0) print(`\nB did not measure ${harmless(missing.join(', '))}.`);
  if (thresholdPercent === null) return;
  const verdict = regressed ? paint('red', 'B regressed') : paint('green', 'No regression');
  print(`\n${verdict}, at a threshold of ${thresholdPercent}%.`);
}

export function define(command: Command): void {
  command
    .description("Show each metric's change between two measured runs.")
    .argument('<a>', 'the baseline run')
    .argument('[b]', 'the run to compare with it', 'latest')
    .option('--threshold <percent>', 'exit 1 if a figure worsened by more than this', percentage)
    .option('--json', 'print the comparison as JSON')
    .addHelpText('after', '\nExample:\n  moss runs compare 20260301-0915 latest --threshold 5%')
    .action(async (a: string, b: string, options: { threshold?: number; json?: boolean }) => {
      const workspace = currentWorkspace();
      const comparison = await compareRuns({ workspace, a, b, threshold: options.threshold });
      if (options.json) printJson(comparison);
      else printComparison(comparison);
      if (comparison.regressed) process.exitCode = Exit.failed;
    });
}
