// How a check's last round ended.
import { harmless } from '../../shared/text.ts';
import { planResultIn } from '../check/plan/outcome.ts';
import { resultOf, shortfallsOf } from '../check/round.ts';
import { entriesOf, lastEntry } from '../ledger/events.ts';
import type { StoredRun } from '../ledger/store.ts';
import { shipmentIn } from '../ship/outcome.ts';
import { paint } from './colour.ts';
import { formatPlan } from './plan.ts';
import { formatRound, formatVerdict } from './verdict.ts';

/** The run that tells the most, then the table of all. Undefined for a check of one round. */
export function formatPlanned(run: StoredRun, isBrief = true): string | undefined {
  const result = planResultIn(run);
  if (!result) return undefined;
  const { shown } = result;
  const label = paint('bold', harmless(shown?.round.step?.label ?? ''));
  const details = shown ? formatRound(run.dir, shown, isBrief) : '';
  return [...(details === '' ? [] : [`${label}\n${details}`]), formatPlan(result, run.entries)].join('\n\n');
}

/** Undefined where there is no verdict. */
export function formatCheck(run: StoredRun): string | undefined {
  const { dir, entries } = run;
  const { runId, verdict, reason, next } = run.record;
  const round = lastEntry(entries, 'round_started');
  if (verdict === null || !round) return undefined;
  const result = resultOf(entries, round);
  const details = formatPlanned(run) ?? formatRound(dir, result);
  const where = round.devices.length > 1 ? `${round.devices.length} boards` : round.devices.join();
  const build = result.digest === null ? [] : [`build ${result.digest.slice(0, 12)}`];
  return [
    ...(details === '' ? [] : [`${details}\n`]),
    `${formatVerdict(verdict)}  ${harmless(reason)}`,
    paint('dim', [`${round.check.name.split('\n')[0]} on ${where}`, ...build, `run ${runId}`].join(', ')),
    ...(next === null ? [] : [`Next: ${harmless(next)}`]),
  ].join('\n');
}

/** The table of a repeat, a sweep or a comparison, a line at a time. */
export function planLines(run: StoredRun): string[] {
  const result = planResultIn(run);
  return result ? formatPlan(result, run.entries).split('\n') : [];
}

/** Why boards did not pass, beyond what the run's own reason says. */
export function furtherReasons(run: StoredRun): string[] {
  const { record, entries } = run;
  const round = entries.findLastIndex(({ type }) => type === 'round_started');
  const last =
    (planResultIn(run)?.shown ?? shipmentIn(entries))?.boards ??
    entriesOf(entries.slice(round), 'measurement_judged');
  const boards = record.verdict === 'pass' ? [] : last;
  return boards.flatMap(shortfallsOf).filter((text) => !record.reason.includes(text));
}
