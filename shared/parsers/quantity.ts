// A number as a log prints it, in the unit of its metric's samples.
import { decimal } from './format.ts';
import { declaredUnit, unitOf } from './metrics.ts';
import { scaleBetween, type Units } from './units.ts';

const NUMBER_AND_UNIT = /^([-+]?[\d.]+(?:e[-+]?\d+)?) ?([\p{L}°]*|%)$/iu;
/** `latency=2.5 min=1` names another metric. */
const NEXT_WORD = /^[ \t]{0,8}[([]?(\p{L}{1,12})(?![\p{L}\p{N}_]|[ \t]{0,8}[=:])/u;

/** NaN for what is no number, or has a unit that the metric cannot have. A unit on the line outranks the check's. */
export function quantityOf(metric: string, printed: string | number, units?: Units): number {
  const [, amount, written] = typeof printed === 'number' ? [] : (NUMBER_AND_UNIT.exec(printed.trim()) ?? []);
  const value = typeof printed === 'number' ? printed : decimal(amount);
  const [from, to] = [written || declaredUnit(metric, units), unitOf(metric, units)];
  const scale = from === undefined || from === to ? 1 : (scaleBetween(from, to) ?? NaN);
  return scale === 1 ? value : Number((value * scale).toPrecision(15));
}

/** The value with the unit, if any, that `after` begins with: `2.5 s` is not 2.5 ms. */
export function withUnit(metric: string, value: string, after: string, units?: Units): string {
  const word = NEXT_WORD.exec(after)?.[1];
  const fits = word !== undefined && scaleBetween(word, unitOf(metric, units)) !== undefined;
  return fits ? `${value} ${word}` : value;
}
