/** The kernel counts CPU time in steps of 10 ms, so a tenth of a second alone would jump by 10% a core. */
const WINDOW_MS = 1000;

/** Turns two running totals into the first one's share of the second, in percent, over the last second. */
export function slidingShare(): (part: number, whole: number) => number {
  const history: { atMs: number; part: number; whole: number }[] = [];
  return (part, whole) => {
    const atMs = performance.now();
    if (Number.isNaN(part + whole)) return NaN;
    while (atMs - (history[1]?.atMs ?? atMs) >= WINDOW_MS) history.shift();
    const oldest = history[0];
    history.push({ atMs, part, whole });
    if (!oldest || whole <= oldest.whole) return NaN;
    return Math.max(0, (100 * (part - oldest.part)) / (whole - oldest.whole));
  };
}
