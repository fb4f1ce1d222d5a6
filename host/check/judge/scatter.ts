// The two statistics that tell how samples vary: their spread, and their drift over time.
import { formatDuration } from '../../../shared/duration.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { shortfallOf, tidy } from '../definition/criterion.ts';
import type { CriterionScope, Figure, NoFigure } from './figure.ts';
import { type Series, sumOf } from './series/series.ts';

type Points = Pick<Series, 'times' | 'values'>;

const MINUTE_MS = 60_000;
/** Lines that were held back arrive together, and their times then say nothing. */
const SHORTEST_SLOPE_MS = 500;
/** Student's t for 95%, from one degree of freedom up. With more, it is about 2. */
const T_VALUES = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23];

/** Measured from the first value, so that equal values give exactly 0. */
function centred(values: Float64Array): Float64Array {
  const shifted = values.map((value) => value - (values[0] ?? 0));
  const mean = sumOf(shifted) / shifted.length;
  for (let index = 0; index < shifted.length; index++) shifted[index] = (shifted[index] ?? 0) - mean;
  return shifted;
}

const dot = (a: Float64Array, b: Float64Array): number =>
  a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);

function stddevOf({ values }: Points, over: string, { interval }: CriterionScope): Figure | NoFigure {
  if (values.length < 2) return { problem: 'One sample has no spread. Measure for longer.' };
  const offsets = centred(values);
  const value = tidy(Math.sqrt(dot(offsets, offsets) / (values.length - 1)));
  return { value, basis: `the standard deviation of ${over}`, worst: interval };
}

/** By least squares. It decides only where the noise could not put it on the other side of the bound. */
function slopeOf(points: Points, over: string, scope: CriterionScope, overlap: number): Figure | NoFigure {
  const { criterion, interval } = scope;
  const spanMs = (points.times.at(-1) ?? 0) - (points.times[0] ?? 0);
  const freedom = Math.floor(points.values.length / overlap) - 2;
  const basis = `the slope of ${over} in ${formatDuration(Math.round(spanMs))}`;
  if (freedom < 1 || spanMs < SHORTEST_SLOPE_MS) {
    return { problem: `There is too little to take ${basis}. Measure for longer.` };
  }
  const [minutes, values] = [centred(points.times.map((ms) => ms / MINUTE_MS)), centred(points.values)];
  const slope = dot(minutes, values) / dot(minutes, minutes);
  const residuals = values.map((value, index) => value - slope * (minutes[index] ?? 0));
  const error = Math.sqrt(dot(residuals, residuals) / freedom / dot(minutes, minutes));
  const margin = (T_VALUES[freedom - 1] ?? 2.1) * error;
  const shortfall = shortfallOf(criterion);
  const holds = (value: number): boolean => shortfall(tidy(value)) <= 0;
  if (holds(slope - margin) === holds(slope) && holds(slope + margin) === holds(slope)) {
    return { value: tidy(slope), basis, worst: interval };
  }
  return {
    problem: `The noise leaves ${basis} anywhere from ${formatFigure(slope - margin)} to ${formatFigure(slope + margin, criterion.unit)}. Measure for longer.`,
  };
}

/** Undefined for any other statistic. `overlap` is how many neighbours share their data, as sliding windows do. */
export function scatterOf(
  points: Points,
  over: string,
  scope: CriterionScope,
  overlap = 1,
): Figure | NoFigure | undefined {
  const { stat } = scope.criterion;
  if (stat === 'stddev') return stddevOf(points, over, scope);
  return stat === 'slope' ? slopeOf(points, over, scope, overlap) : undefined;
}
