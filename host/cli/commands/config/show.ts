import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { describeError, Exit, MossError } from '../../../../shared/error.ts';
import { connectionOf } from '../../../config/connection.ts';
import { configPath } from '../../../config/folder.ts';
import type { Settings } from '../../../config/settings.ts';
import { type ModelFlags, profilesOf } from '../../../config/sources.ts';
import { ASSUMED_WINDOW, knownWindow, takesImages } from '../../../model/limits.ts';
import { priceOf } from '../../../model/price.ts';
import { note, print, printJson } from '../../print.ts';
import { addModelFlags } from '../../../app/commands/agent-flags.ts';
import { openSettings } from '../../settings.ts';
import { formatTable } from '../../../view/table.ts';

type Row = [name: string, value: string | number | boolean | string[] | null, from?: string];

function modelRows(settings: Settings): Row[] {
  const connection = connectionOf(settings.inputs);
  const { provider, baseUrl, model, apiKey, thinking = null, from } = connection;
  const window = knownWindow(connection);
  const price = priceOf(connection, settings.prices);
  return [
    ['provider', provider, from.provider],
    ['baseUrl', baseUrl, from.baseUrl],
    ['model', model, from.model],
    ['apiKey', apiKey ? '[secret]' : null, from.apiKey],
    ['thinking', thinking, from.thinking],
    ['contextWindow', window ?? ASSUMED_WINDOW, window === undefined ? 'assumed' : undefined],
    ['images', takesImages(connection)],
    ['price', price ? `$${price.input} in, $${price.output} out, per million tokens` : null],
  ];
}

/** The rest is worth seeing without a model too. A mistyped flag is still an error. */
function modelRowsIfAny(settings: Settings): Row[] {
  try {
    return modelRows(settings);
  } catch (error) {
    if (!(error instanceof MossError) || error.exitCode === Exit.usage) throw error;
    note(describeError(error), 'yellow');
    process.exitCode = error.exitCode;
    return [['model', null]];
  }
}

function otherRows({ inputs, permissions, retry, webSearch, hooks, trust }: Settings): Row[] {
  return [
    ['profiles', [...profilesOf(inputs).keys()]],
    ['fallback', inputs.flags.fallback ?? inputs.workspace.fallback ?? inputs.user.fallback ?? null],
    ['retry.max', retry.max],
    ['retry.idleTimeout', formatDuration(retry.idleTimeoutMs)],
    ...Object.entries(permissions).map(([name, value]): Row => [`permissions.${name}`, value]),
    ['webSearch', webSearch?.backend ?? null],
    ['hooks', Object.keys(hooks)],
    ['trust', trust.state],
    ['file', configPath()],
  ];
}

async function show(options: ModelFlags & { json?: boolean }): Promise<void> {
  const settings = await openSettings(options);
  const rows = [...modelRowsIfAny(settings), ...otherRows(settings)];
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
