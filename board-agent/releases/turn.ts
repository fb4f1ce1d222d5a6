// A deploy costs a board's CPU and disk, and may restart a service, so it and a measurement take turns.
// Deploys share one turn: those of different apps need not wait for each other.
import { EventEmitter } from 'node:events';
import type { Reservations } from '../jobs/reservations.ts';
import type { LockOptions } from '../lock.ts';

export class DeployTurn {
  readonly #reservations: Reservations;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #held: { deploys: number; release: () => void } | undefined;

  constructor(reservations: Reservations) {
    this.#reservations = reservations;
  }

  /** Waits until no measurement runs. None starts before the returned function is called. */
  async take(options: LockOptions & { signal: AbortSignal }): Promise<() => void> {
    while (!this.#held) await this.#wait(options);
    const held = this.#held;
    held.deploys++;
    return () => {
      if (--held.deploys > 0) return;
      this.#held = undefined;
      held.release();
    };
  }

  /** Ends when this deploy or another has got the measurement lock. */
  async #wait(options: LockOptions & { signal: AbortSignal }): Promise<void> {
    const overtaken = new AbortController();
    const giveUp = (): void => overtaken.abort();
    this.#events.once('held', giveUp);
    try {
      const signal = AbortSignal.any([options.signal, overtaken.signal]);
      const reservation = await this.#reservations.reserve({ ...options, signal });
      this.#held = { deploys: 0, release: this.#reservations.claim(reservation) };
      this.#events.emit('held');
    } catch (error) {
      if (!overtaken.signal.aborted) throw error;
    } finally {
      this.#events.off('held', giveUp);
    }
  }
}
