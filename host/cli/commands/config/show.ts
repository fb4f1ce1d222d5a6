import type { Command } from 'commander';
import { describeError } from '../../../../shared/error.ts';
import { describeSettings } from '../../../app/settings/describe.ts';
import type { ModelFlags } from '../../../config/sources.ts';
import { print, printJson, warn } from '../../print.ts';
import { addModelFlags } from '../../../app/commands/agent-flags.ts';
import { openSettings } from '../../settings/open.ts';
import { formatTable } from '../../../view/table.ts';

async function show(options: ModelFlags & { json?: boolean }): Promise<void> {
  const { rows, problem } = describeSettings(await openSettings(options));
  if (problem) warn(describeError(problem));
  process.exitCode = problem?.exitCode;
  if (options.json) {
    const from = Object.fromEntries(rows.map(([name, , source]) => [name, source]));
    return printJson({
      version: 1,
      settings: Object.fromEntries(rows.map(([name, value]) => [name, value])),
      from,
    });
  }
  const shown = rows.map(([name, value, from]) => [
    name,
    `${[value ?? []].flat().join(', ') || '-'}${from ? `  (${from})` : ''}`,
  ]);
  print(formatTable([], shown));
}

export function define(command: Command): void {
  addModelFlags(command)
    .description(
      'Show the settings in force here, and where the model comes from. Exits 3 without a usable model.',
    )
    .option('--json', 'print them as JSON')
    .action(show);
}
