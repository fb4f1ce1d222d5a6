import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { readTrend, saveTrend, TREND_RUNS } from '../../../app/runs/trend.ts';
import { formatTrend } from '../../../report/trend/text.ts';
import { note, print, printJson, warn } from '../../print.ts';
import { addRunWindowFlags, type RunFilterFlags } from '../../runs/filter-flags.ts';

interface Flags extends Pick<RunFilterFlags, 'since' | 'limit'> {
  device?: string;
  html?: string;
  json?: boolean;
}

async function showTrend(
  name: string,
  metric: string | undefined,
  { html, json, ...filter }: Flags,
): Promise<void> {
  const query = { workspace: currentWorkspace(), name, metric, ...filter };
  const trend = readTrend(query, { warn });
  if (json) printJson(trend);
  else print(formatTrend(trend));
  if (html === undefined) return;
  await saveTrend(html, trend);
  note(`Wrote ${html}.`, 'dim');
}

export function define(command: Command): void {
  addRunWindowFlags(command)
    .description(
      `Show a check's figures over its last ${TREND_RUNS} runs and their commits, and where they stepped.`,
    )
    .argument('<name>', "the check's name, or its file")
    .argument('[metric]', 'METRIC[.STAT]; default: the figures that the criteria bound')
    .option('--device <id>', 'only this board')
    .option('--html <file>', 'write a page with charts')
    .option('--json', 'print the points and the steps')
    .addHelpText('after', '\nExample:\n  moss runs trend camera latency.p99 --html trend.html')
    .action(showTrend);
}
