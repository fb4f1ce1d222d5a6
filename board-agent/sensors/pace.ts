// How often the sensors are read: ten times a second, or less on a board where that would cost too much.
import { SAMPLE_PERIOD_MS } from './sensors.ts';

/** The share of a core that readings may take. */
const BUDGET = 0.01;
/** The judge lets a level stand for this long, and allows a gap of five times as much. */
const LONGEST_PERIOD_MS = 1000;
const REMEMBERED = 5;

/** Goes by the quickest of the last readings: the others may only have waited for a core. */
export function periodAfter(costsMs: number[]): number {
  return Math.min(LONGEST_PERIOD_MS, Math.max(SAMPLE_PERIOD_MS, Math.min(...costsMs) / BUDGET));
}

/** Calls `before`, whose cost does not count, and then `read`, until the result is called. */
export function repeatAffordably(read: () => void, before: () => void): () => void {
  const costsMs = [0];
  let timer: NodeJS.Timeout | undefined;
  const turn = (): void => {
    timer = setTimeout(turn, Math.round(periodAfter(costsMs)));
    before();
    const startMs = performance.now();
    read();
    if (costsMs.push(performance.now() - startMs) > REMEMBERED) costsMs.shift();
  };
  timer = setTimeout(turn, SAMPLE_PERIOD_MS);
  return () => clearTimeout(timer);
}
