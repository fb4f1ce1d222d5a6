// The agent's regular work, such as reading the sensors, is done less often on a board where it is dear.

export interface Limits {
  /** The share of a core that the task may take. */
  budget: number;
  longestMs: number;
}

/** The judge lets a sensor's level stand for a second, and allows a gap of five times as much. */
const USUAL: Limits = { budget: 0.01, longestMs: 1000 };
const REMEMBERED = 3;

/** Goes by the quickest of the last turns: the others may only have waited for a core. */
export function periodAfter(shortestMs: number, costsMs: number[], { budget, longestMs } = USUAL): number {
  return Math.min(longestMs, Math.max(shortestMs, Math.round(Math.min(...costsMs) / budget)));
}

/** Calls `before`, whose cost does not count, and then `work`, again and again until the result is called. */
export function repeatAffordably(
  shortestMs: number,
  work: () => void,
  before?: () => void,
  limits = USUAL,
): () => void {
  const costsMs = [0];
  let timer = setTimeout(turn, shortestMs);
  function turn(): void {
    timer = setTimeout(turn, periodAfter(shortestMs, costsMs, limits));
    before?.();
    const startMs = performance.now();
    work();
    if (costsMs.push(performance.now() - startMs) > REMEMBERED) costsMs.shift();
  }
  return () => clearTimeout(timer);
}
