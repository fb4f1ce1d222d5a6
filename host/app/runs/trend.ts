// A check's figures over time.
import { basename } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { maskedCopy } from '../../../shared/secrets.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { type StoredRun, storedRuns } from '../../ledger/store.ts';
import { ownRounds, trendOf } from '../../report/trend/trend.ts';
import type { Trend } from '../../report/trend/types.ts';
import type { Context } from '../context.ts';

export const TREND_RUNS = 100;
const MOST_TREND_RUNS = 2000;

export interface TrendQuery {
  workspace: string;
  /** The check's name, or its file's. */
  name: string;
  /** `METRIC[SERIES][.STAT]`. */
  metric?: string;
  device?: string;
  since?: number;
  /** How many of the newest runs. */
  limit?: number;
}

const plain = (name: string): string => name.trim().normalize('NFKC').toLowerCase();

export function readTrend(query: TrendQuery, { warn }: Pick<Context, 'warn'> = {}): Trend {
  const { workspace, name, since, limit = TREND_RUNS } = query;
  if (limit > MOST_TREND_RUNS)
    refuse(`A trend holds at most ${MOST_TREND_RUNS} runs.`, 'Give a lower limit.');
  const byName = new Map<string, StoredRun[]>();
  const fitting = new Set<string>();
  const names = new Set<string>();
  const merged = new Set<string>();
  for (const run of storedRuns(workspace, { kind: ['check'], since }, (error) => warn?.(error.message))) {
    const check = ownRounds(run)[0]?.check;
    // A merged run holds its shards' measurements, which must not count twice.
    for (const { runId } of run.record.shards ?? []) merged.add(runId);
    if (!check || merged.has(run.id)) continue;
    names.add(check.name);
    if (plain(check.name) === plain(name) || (check.file && basename(check.file) === basename(name)))
      fitting.add(check.name);
    if (!fitting.has(check.name)) continue;
    const runs = byName.get(check.name) ?? [];
    byName.set(check.name, runs);
    if (runs.length < limit) runs.push(run);
    if (byName.get(name)?.length === limit) break;
  }
  const [found, other] = byName.has(name) ? [name] : fitting;
  if (found === undefined) {
    const known = [...names].slice(0, 10).map((one) => `"${one}"`);
    refuse(
      `No check called "${name}" has a run here${since === undefined ? '' : ' in that time'}.${didYouMean(name, names)}`,
      known.length > 0 ? `Name one of: ${known.join(', ')}.` : 'moss check FILE',
    );
  }
  if (other !== undefined)
    refuse(`"${name}" fits both "${found}" and "${other}".`, "Give the check's exact name.");
  return maskedCopy(trendOf(found, byName.get(found)?.toReversed() ?? [], query));
}

export async function saveTrend(path: string, trend: Trend): Promise<void> {
  const [{ saveDocument }, { trendPage }] = await Promise.all([
    import('../../report/export.ts'),
    import('../../report/trend/html.ts'),
  ]);
  await saveDocument(path, trendPage(trend), 'Name another file.');
}
