import { LONGEST_TIMER_MS } from '../../shared/duration.ts';

/** Rings when `now()` has reached a time, and never before: Node's timers may fire early, or overflow. */
export class Alarm {
  readonly #now: () => number;
  #timer: NodeJS.Timeout | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** Replaces any earlier setting. */
  set(atMs: number, ring: () => void): void {
    const check = (): void => (this.#now() >= atMs ? ring() : this.set(atMs, ring));
    this.clear();
    this.#timer = setTimeout(check, Math.max(1, Math.min(atMs - this.#now(), LONGEST_TIMER_MS)));
  }

  clear(): void {
    clearTimeout(this.#timer);
  }
}
