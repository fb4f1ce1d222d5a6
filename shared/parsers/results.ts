// Figures from the JSON that a scorer or a benchmark tool writes.
import { messageOf } from '../error.ts';
import { decodeSaved } from '../text.ts';
import { decimal } from './format.ts';
import { possibleRange, unitOf } from './metrics.ts';
import { quantityOf } from './quantity.ts';
import { scaleBetween } from './units.ts';
import type { Reading } from './readings.ts';
import { memberOf, valuesAt } from './result-key.ts';

export interface ResultFigure {
  metric: string;
  key: string;
  /** Empty if the check does not say. */
  unit: string;
  /** Where the metric has no unit, but a criterion gives its bound one. Then the file has to say. */
  boundUnit?: string;
}

const MOST_VALUES = 100_000;
/** Python and Google Benchmark write these words bare, which JSON does not allow. Strings are passed over. */
const NOT_A_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?(?:NaN|Infinity|nan|inf))\b/g;
const quoted = (value: unknown): string => JSON.stringify(value).slice(0, 120);

function parse(bytes: Uint8Array): unknown {
  const text = decodeSaved(bytes);
  if (text.trim() === '') throw new Error('is empty.');
  try {
    return JSON.parse(text.replaceAll(NOT_A_NUMBER, (whole, word?: string) => (word ? `"${word}"` : whole)));
  } catch (error) {
    throw new Error(`is not one JSON value: ${messageOf(error).replaceAll(/\s+/g, ' ')}.`, { cause: error });
  }
}

/** These tools write figures for a run that failed, often zeros, which would meet any upper bound. */
function failureIn(row: unknown): string | undefined {
  const [error, exitCodes] = [memberOf(row, 'error'), memberOf(row, 'exit_codes')];
  if (memberOf(row, 'error_occurred') === true) return quoted(memberOf(row, 'error_message') ?? '');
  if (memberOf(row, 'skipped') === true) return quoted(memberOf(row, 'skip_message') ?? 'skipped');
  if (Array.isArray(exitCodes) && exitCodes.some((code) => code !== 0))
    return 'the timed command did not exit 0';
  // iperf3.
  return typeof error === 'string' && memberOf(row, 'intervals') ? quoted(error) : undefined;
}

/** Google Benchmark names the unit of each row, and hyperfine's times are seconds. */
function timeUnitIn(row: object, key: string): string | undefined {
  const named = memberOf(row, 'time_unit');
  if (typeof named === 'string' && /(real|cpu)_time\W*$/.test(key)) return named;
  return memberOf(row, 'command') !== undefined && memberOf(row, 'median') !== undefined ? 's' : undefined;
}

function readFigure(json: unknown, { metric, key, unit, boundUnit }: ResultFigure): Reading[] {
  const refuse = (problem: string): never => {
    throw new Error(`gives no ${metric} at ${key}: ${problem}`);
  };
  const all = valuesAt(json, key);
  if (all.length > MOST_VALUES) refuse(`it has over ${MOST_VALUES} values.`);
  const [low, high] = possibleRange(metric);
  const declared = unit || boundUnit;
  const units = declared ? { [metric]: declared } : {};
  const isTime = scaleBetween(unitOf(metric, units), 'ms') !== undefined;
  return all.map((found) => {
    if ('problem' in found) return refuse(found.problem);
    const failure = failureIn(found.holder);
    if (failure !== undefined) refuse(`that row reports a failure: ${failure}.`);
    const written = found.value;
    const number =
      typeof written === 'string'
        ? decimal(written.trim())
        : typeof written === 'boolean'
          ? Number(written)
          : written;
    if (typeof number !== 'number' || !Number.isFinite(number))
      return refuse(`${quoted(written)} is not a number.`);
    const given = (isTime && timeUnitIn(found.holder, key)) || unit;
    if (boundUnit && !given)
      refuse(
        `it does not say that ${number} is in ${boundUnit}. Give its unit: ${metric}: { key: …, unit: … }`,
      );
    const value = given ? quantityOf(metric, `${number} ${given}`, units) : number;
    if (!(value >= low && value <= high)) refuse(`${metric} cannot be ${`${number} ${given}`.trim()}.`);
    return { metric, series: '', value };
  });
}

/** Throws the rest of a sentence that begins with the file's name. */
export function readResults(bytes: Uint8Array, figures: ResultFigure[]): Reading[] {
  const json = parse(bytes);
  const failure = failureIn(json);
  if (failure !== undefined) throw new Error(`reports a failure: ${failure}.`);
  return figures.flatMap((figure) => readFigure(json, figure));
}
