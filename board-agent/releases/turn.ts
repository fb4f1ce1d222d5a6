// A deploy costs a board's CPU and disk, and may restart a service, so it and a measurement take turns.
// Deploys share one turn: those of different apps need not wait for each other.
import { EventEmitter } from 'node:events';
import type { Reservations } from '../jobs/reservations.ts';
import type { LockOptions } from '../lock.ts';
import type { Admission } from '../sharing/book.ts';

export class DeployTurn {
  readonly #reservations: Reservations;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #held: { deploys: number; release: () => void } | undefined;

  constructor(reservations: Reservations) {
    this.#reservations = reservations;
  }

  /** Waits until nobody else has the board reserved and no measurement runs. None starts before the returned function is called. */
  async take(options: LockOptions & Admission): Promise<() => void> {
    const { book } = this.#reservations;
    await book.admit(options);
    while (!this.#held) await this.#wait(options);
    const held = this.#held;
    held.deploys++;
    const end = (): void => {
      if (--held.deploys > 0) return;
      this.#held = undefined;
      held.release();
    };
    // The turn that it has joined may be that of someone who reserved the board meanwhile.
    if (await book.admits(options.by)) return end;
    end();
    return this.take(options);
  }

  /** Ends when this deploy or another has got the measurement lock. */
  async #wait(options: LockOptions & Admission): Promise<void> {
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
