// Every value passes through here from a parser to the judge. An unusable one becomes a mark, so nothing is dropped.
import { createHash } from 'node:crypto';
import type { Sample } from '../sample.ts';
import { isMeasurement, Mark, packRemark, type Remark, unpackRemark } from './format.ts';
import { BOARD_METRICS, declaredUnit, possibleRange } from './metrics.ts';
import { quantityOf } from './quantity.ts';
import type { Units } from './units.ts';

export type Reading = Pick<Sample, 'metric' | 'series' | 'value'>;

const LONGEST_SERIES = 128;
const LONGEST_QUOTE = 160;
/** Each quote is a series on the host, so a log of ever new ones must not fill its memory. */
const MOST_QUOTES = 200;

/** Two long names with one beginning must stay two series, or their frames would add up. */
function shortName(series: string): string {
  if (series.length <= LONGEST_SERIES) return series;
  return `${series.slice(0, LONGEST_SERIES - 9)}…${createHash('sha256').update(series).digest('hex').slice(0, 8)}`;
}

/** Cut between words: the host can mask a whole secret, but not half of one. */
function quoteOf(text: string): string {
  return text.length <= LONGEST_QUOTE ? text : `${text.slice(0, text.lastIndexOf(' ', LONGEST_QUOTE) + 1)}…`;
}

export class Readings {
  #taken: Reading[] = [];
  readonly #quotes = new Set<string>();

  readonly #units: Units | undefined;

  constructor(units?: Units) {
    this.#units = units;
  }

  /** The readings of the current line. */
  get taken(): readonly Reading[] {
    return this.#taken;
  }

  add(metric: string, printed: number | string | undefined, name = ''): void {
    if (metric === Mark.unitless && declaredUnit(unpackRemark(name).metric, this.#units)) return;
    // No log can write to what the board measures.
    if (printed === undefined || BOARD_METRICS.has(metric)) return;
    const series = shortName(name);
    const value = quantityOf(metric, printed, this.#units);
    const [low, high] = possibleRange(metric);
    if (!isMeasurement(metric)) this.#taken.push({ metric, series, value });
    else if (!Number.isFinite(value)) this.mark(Mark.unreadable, { metric, series, text: String(printed) });
    else if (value < low || value > high) this.mark(Mark.impossible, { metric, series, text: '' }, value);
    else this.#taken.push({ metric, series, value });
  }

  mark(mark: string, remark: Remark, value = 1): void {
    const quoted = packRemark({ ...remark, text: quoteOf(remark.text) });
    if (this.#quotes.size < MOST_QUOTES) this.#quotes.add(quoted);
    const series = this.#quotes.has(quoted) ? quoted : packRemark({ ...remark, text: '' });
    this.#taken.push({ metric: mark, series, value });
  }

  /** Returns the current line's readings, and starts the next line. */
  finishLine(): Reading[] {
    const taken = this.#taken;
    this.#taken = [];
    return taken;
  }
}
