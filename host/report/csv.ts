import { maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';
import type { Measured, Report } from './report.ts';

const HEADER = 'run,device,measurement,time_ms,in_interval,source,metric,series,value';
const ROWS_PER_CHUNK = 5000;

/** A spreadsheet runs a cell that begins with one of `= + - @`, unless an apostrophe comes first. */
function cell(text: string): string {
  const inert = maskSecrets(harmless(text)).replace(/^(?=\s*[=+\-@])/, "'");
  return /[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function* rowsOf(runId: string, measured: Measured, hasSteps: boolean): Generator<string> {
  const { startMs, endMs } = measured.judgement.interval ?? { startMs: Infinity, endMs: 0 };
  const before = `${runId},${cell(measured.device)},${measured.number}`;
  const after = hasSteps ? `,${cell(measured.step ?? '')}` : '';
  for (const { source, metric, name, times, values } of measured.timeline.all()) {
    const what = `${source},${cell(metric)},${cell(name)}`;
    for (let from = 0; from < times.length; from += ROWS_PER_CHUNK) {
      yield Array.from(
        times.subarray(from, from + ROWS_PER_CHUNK),
        (ms, index) =>
          `${before},${Number(ms.toFixed(3))},${Number(ms >= startMs && ms <= endMs)},${what},${values[from + index]}${after}\r\n`,
      ).join('');
    }
  }
}

/** A row a sample, series by series. */
export function* toCsv(reports: readonly Report[]): Generator<string> {
  const hasSteps = reports.some(({ planned }) => planned);
  yield `${HEADER}${hasSteps ? ',step' : ''}\r\n`;
  for (const report of reports) {
    for (const measured of report.measurements()) yield* rowsOf(report.record.runId, measured, hasSteps);
  }
}
