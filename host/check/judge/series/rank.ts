// The value of one rank among millions, which are neither sorted nor copied.

/** So many values, picked from all over a series, place a rank to within 1%. */
const PICKED = 16_384;
/** In picked values. Four standard deviations: where that is not enough, all values are sorted after all. */
const MARGIN = 256;
/** Steps of this share of a series fall in with no period that it may have. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** Two of the values, between which that of the rank nearly surely lies. */
function bracketOf(values: ArrayLike<number>, rank: number): [low: number, high: number] {
  const picked = new Float64Array(PICKED)
    .map((_, step) => values[Math.floor(((step * GOLDEN) % 1) * values.length)] ?? 0)
    .sort();
  const middle = Math.floor((rank * PICKED) / values.length);
  return [picked[middle - MARGIN] ?? -Infinity, picked[middle + MARGIN] ?? Infinity];
}

function bracketed(values: ArrayLike<number>, rank: number): number | undefined {
  const [low, high] = bracketOf(values, rank);
  const between: number[] = [];
  let [below, atLow, atHigh] = [0, 0, 0];
  for (let index = 0; index < values.length; index++) {
    const value = values[index] ?? 0;
    // Only a sort tells -0 from 0.
    if (Object.is(value, -0)) return undefined;
    if (value < low) below++;
    else if (value === low) atLow++;
    else if (value < high) between.push(value);
    else if (value === high) atHigh++;
  }
  const place = rank - below - atLow;
  if (rank < below || place >= between.length + atHigh) return undefined;
  return place < 0 ? low : (new Float64Array(between).sort()[place] ?? high);
}

/** What would stand at `rank`, counted from 0, if the values were sorted. */
export function valueOfRank(values: ArrayLike<number>, rank: number): number | undefined {
  const found = values.length > 2 * PICKED ? bracketed(values, rank) : undefined;
  return found ?? new Float64Array(values).sort()[rank];
}
