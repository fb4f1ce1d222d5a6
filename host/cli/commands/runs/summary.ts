import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { GROUPINGS, summarise, type Grouping } from '../../../app/runs/summary.ts';
import { oneOf } from '../../../app/commands/flags.ts';
import { print, printJson } from '../../print.ts';
import { addRunFilterFlags, type RunFilterFlags } from '../../runs/filter-flags.ts';
import { recordsHere } from '../../runs/list.ts';
import { formatTable } from '../../../view/table.ts';

const TITLES = { day: 'Day', week: 'Week of', model: 'Model' };

function summary({ by, json, ...filter }: RunFilterFlags & { by: Grouping; json?: boolean }): void {
  const groups = summarise(recordsHere(filter), by);
  if (json) return printJson({ version: 1, by, groups });
  const rows = groups.map(({ key, runs, passed, failed, other, turns, durationMs, usage }) => [
    key,
    ...[runs, passed, failed, other, turns, usage.inputTokens, usage.outputTokens].map((count) =>
      String(count ?? 'unknown'),
    ),
    usage.costUsd === null ? 'unknown' : `$${usage.costUsd.toFixed(4)}`,
    formatDuration(durationMs),
  ]);
  print(
    formatTable(
      [TITLES[by], 'Runs', 'Pass', 'Fail', 'Other', 'Turns', 'Tokens in', 'Tokens out', 'Cost', 'Time'],
      rows,
    ),
  );
}

export function define(command: Command): void {
  addRunFilterFlags(command)
    .description('Add up verdicts, tokens, cost and time.')
    .option('--by <group>', GROUPINGS.join(', '), oneOf(GROUPINGS), 'day')
    .option('--json', 'print the groups')
    .action(summary);
}
