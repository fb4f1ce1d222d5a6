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

/** Work that has no timer of its own. Each call does it, and gives the period that its cost allows. */
export function costed(work: () => void, limits = USUAL): (shortestMs: number) => number {
  const costsMs = [0];
  return (shortestMs) => {
    const startMs = performance.now();
    work();
    if (costsMs.push(performance.now() - startMs) > REMEMBERED) costsMs.shift();
    return periodAfter(shortestMs, costsMs, limits);
  };
}

/** Calls `turn`, which gives the period from then on, again and again until the result is called. */
export function repeat(firstMs: number, turn: () => number): () => void {
  let periodMs = firstMs;
  let isStopped = false;
  // A timer that is kept costs less than a new one each time.
  let timer = setInterval(ring, periodMs);
  function ring(): void {
    const nextMs = turn();
    if (nextMs === periodMs || isStopped) return;
    clearInterval(timer);
    timer = setInterval(ring, (periodMs = nextMs));
  }
  return () => {
    isStopped = true;
    clearInterval(timer);
  };
}
