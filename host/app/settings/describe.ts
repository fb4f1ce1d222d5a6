import { formatDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { connectionOf } from '../../config/connection.ts';
import { configPath } from '../../config/folder.ts';
import type { Settings } from '../../config/settings.ts';
import { profilesOf } from '../../config/sources.ts';
import { ASSUMED_WINDOW, knownWindow, takesImages } from '../../model/limits.ts';
import { priceOf } from '../../model/price.ts';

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

/** The settings in force. Without a usable model the rest is still worth seeing, so that comes back as `problem`. */
export function describeSettings(settings: Settings): { rows: Row[]; problem?: MossError } {
  try {
    return { rows: [...modelRows(settings), ...otherRows(settings)] };
  } catch (error) {
    // A mistyped flag is still an error.
    if (!(error instanceof MossError) || error.exitCode === Exit.usage) throw error;
    return { rows: [['model', null], ...otherRows(settings)], problem: error };
  }
}
