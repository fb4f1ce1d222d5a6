// The agent's regular work, such as reading the sensors, is done less often on a board where it is dear.

/** The share of a core that one such task may take. */
const BUDGET = 0.01;
/** The judge lets a sensor's level stand for this long, and allows a gap of five times as much. */
const LONGEST_PERIOD_MS = 1000;
const REMEMBERED = 3;

/** Goes by the quickest of the last turns: the others may only have waited for a core. */
export function periodAfter(shortestMs: number, costsMs: number[]): number {
  return Math.min(LONGEST_PERIOD_MS, Math.max(shortestMs, Math.round(Math.min(...costsMs) / BUDGET)));
}

/** Calls `before`, whose cost does not count, and then `work`, again and again until the result is called. */
export function repeatAffordably(shortestMs: number, work: () => void, before?: () => void): () => void {
  const costsMs = [0];
  let timer = setTimeout(turn, shortestMs);
  function turn(): void {
    timer = setTimeout(turn, periodAfter(shortestMs, costsMs));
    before?.();
    const startMs = performance.now();
    work();
    if (costsMs.push(performance.now() - startMs) > REMEMBERED) costsMs.shift();
  }
  return () => clearTimeout(timer);
}
