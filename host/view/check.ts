// How a check's last round ended.
import { harmless } from '../../shared/text.ts';
import { resultOf, shortfallsOf } from '../check/round.ts';
import { entriesOf, lastEntry } from '../ledger/events.ts';
import type { StoredRun } from '../ledger/store.ts';
import { paint } from './colour.ts';
import { formatRound, formatVerdict } from './verdict.ts';

/** Undefined where there is no verdict. */
export function formatCheck({
  dir,
  entries,
  record: { runId, verdict, reason, next },
}: StoredRun): string | undefined {
  const round = lastEntry(entries, 'round_started');
  if (verdict === null || !round) return undefined;
  const result = resultOf(entries, round);
  const details = formatRound(dir, result);
  const where = round.devices.length > 1 ? `${round.devices.length} boards` : round.devices.join();
  const build = result.digest === null ? [] : [`build ${result.digest.slice(0, 12)}`];
  return [
    ...(details === '' ? [] : [`${details}\n`]),
    `${formatVerdict(verdict)}  ${harmless(reason)}`,
    paint('dim', [`${round.check.name.split('\n')[0]} on ${where}`, ...build, `run ${runId}`].join(', ')),
    ...(next === null ? [] : [`Next: ${harmless(next)}`]),
  ].join('\n');
}

/** Why boards did not pass, beyond what the run's own reason says. */
export function furtherReasons({ record, entries }: StoredRun): string[] {
  const round = entries.findLastIndex(({ type }) => type === 'round_started');
  const boards = record.verdict === 'pass' ? [] : entriesOf(entries.slice(round), 'measurement_judged');
  return boards.flatMap(shortfallsOf).filter((text) => !record.reason.includes(text));
}
