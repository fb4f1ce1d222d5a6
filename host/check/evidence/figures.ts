// The figures of stored runs. An earlier moss kept only the samples, from which they are worked out again.
import { entriesOf, type EntryOf } from '../../ledger/events.ts';
import type { MetricFigures } from '../../ledger/record.ts';
import type { StoredRun } from '../../ledger/store.ts';
import { maskedCopy } from '../../../shared/secrets.ts';
import { summarise } from '../judge/figures.ts';
import { readMeasurement } from './evidence.ts';

export function storedFigures(runDir: string, entry: EntryOf<'measurement_judged'>): MetricFigures[] {
  if (entry.figures) return entry.figures;
  try {
    return maskedCopy(summarise(readMeasurement(runDir, entry)));
  } catch {
    // A run whose samples are gone or damaged still has its verdict to show. `runs verify` names the damage.
    return [];
  }
}

/** The run, with `figures` in its record whichever moss stored it. */
export function withFigures(run: StoredRun): StoredRun {
  const { dir, entries, record } = run;
  const round = entries.findLastIndex(({ type }) => type === 'round_started');
  const judged = entriesOf(entries.slice(round), 'measurement_judged');
  if (judged.every(({ figures }) => figures)) return run;
  return { ...run, record: { ...record, figures: judged.flatMap((entry) => storedFigures(dir, entry)) } };
}
