// The board's one measurement lock. A host holds it through an open call while it syncs, then its job does.
import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { takeLock, type LockOptions } from '../lock.ts';
import type { Admission, ReservationBook } from '../sharing/book.ts';

/** Boards that share a machine, as in tests, each set MOSS_LOCK_DIR. */
const LOCK_NAME = `measure ${resolve('/', process.env.MOSS_LOCK_DIR ?? '')}`;

export class Reservations {
  readonly book: ReservationBook;
  #held: { id: string; isClaimed: boolean; release: () => void } | undefined;

  constructor(book: ReservationBook) {
    this.book = book;
  }

  get isHeld(): boolean {
    return this.#held !== undefined;
  }

  /**
   * Waits for the end of anybody else's reservation, and then for the lock. That is freed when the signal aborts,
   * unless a job has claimed it by then.
   */
  async reserve(options: LockOptions & Admission & { onRelease?: () => void }): Promise<string> {
    await this.book.admit(options);
    const unlock = await takeLock(LOCK_NAME, options);
    // Someone may have reserved the board during the wait for the lock.
    if (!(await this.book.admits(options.by))) {
      unlock();
      return this.reserve(options);
    }
    const release = (): void => {
      this.#held = undefined;
      options.onRelease?.();
      unlock();
    };
    const held = (this.#held = { id: randomUUID(), isClaimed: false, release });
    const onAbort = (): void => (held.isClaimed ? undefined : release());
    if (options.signal.aborted) onAbort();
    else options.signal.addEventListener('abort', onAbort);
    return held.id;
  }

  /** Passes the lock to a job, and returns what frees it. */
  claim(id: string): () => void {
    const held = this.#held;
    if (held?.id !== id || held.isClaimed) {
      throw new MossError(Exit.unproven, "The board's measurement lock was lost before the job started.", {
        next: 'Run it again.',
      });
    }
    held.isClaimed = true;
    return held.release;
  }
}
