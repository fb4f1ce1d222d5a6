/**
 * Calls back once nothing has been heard for a while. Where this process was busy or stopped, a timer comes before the
 * input that has arrived meanwhile. That input is read first, so a pause of our own never counts as the other side's.
 */
export class Silence {
  readonly #timer: NodeJS.Timeout;
  #verdict: NodeJS.Immediate | undefined;

  constructor(ms: number, onSilence: () => void) {
    this.#timer = setTimeout(() => (this.#verdict = setImmediate(onSilence)), ms);
  }

  /** Something was heard, so the wait begins again. */
  restart(): void {
    clearImmediate(this.#verdict);
    this.#timer.refresh();
  }

  cancel(): void {
    clearImmediate(this.#verdict);
    clearTimeout(this.#timer);
  }
}

/** Resolves after `ms`, once the input that came in that time has been read. */
export function listenFor(ms: number): Promise<void> {
  return new Promise((resolve) => new Silence(ms, resolve));
}
