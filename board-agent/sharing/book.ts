// The board's reservation: reading it, changing it under a lock that all logins share, and waiting for its end.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import {
  describeIntrusion,
  describeReservation,
  type Reservation,
  type Standing,
  type Visitor,
} from '../../shared/sharing.ts';
import { takeLock } from '../lock.ts';
import { BOOT_ID, uptimeMs } from '../proc.ts';
import { COMMON_FOLDER, readRecord, writeRecord } from './copies.ts';
import { asOf, told, untold, type ReservationRecord } from './record.ts';

/** Another login's changes can only be watched through the disk. */
const POLL_MS = 1000;
/** What a power cut can add to a reservation, beside the time that the board is off. */
const SAVE_EVERY_MS = 60_000;

export interface Admission {
  /** Who asks. Without it, the caller waits for any reservation. */
  by: Visitor | null;
  signal: AbortSignal;
  onWaiting?: (whom: string) => void;
  /** Gets what was done to the caller's own reservation. */
  onNote?: (text: string) => void;
}

interface Host {
  folder: string;
  log: Logger;
  stayAwake: () => () => void;
}

const now = (record: ReservationRecord): ReservationRecord =>
  asOf(record, { bootId: BOOT_ID, uptimeMs: uptimeMs() });

export class ReservationBook {
  readonly #host: Host;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #isCounting = false;

  constructor(host: Host) {
    this.#host = host;
  }

  async look(by: Visitor | null = null): Promise<Standing> {
    const stored = await readRecord(this.#host.folder);
    if (stored.reservation) void this.#countDown();
    const { reservation, intrusions } = now(stored);
    const standing = { reservation, intrusions, news: [], before: null };
    if (!by || untold(stored, by).length === 0) return standing;
    // On a full disk the news waits, and the caller's work does not.
    return this.change(by, (record) => record).catch(() => standing);
  }

  async change(by: Visitor, edit: (record: ReservationRecord) => ReservationRecord): Promise<Standing> {
    const [before, after] = await this.#rewrite((record) => told(edit(record), by));
    if (after.reservation) void this.#countDown();
    this.#events.emit('change');
    const news = untold(before, by).map((intrusion) => describeIntrusion(intrusion, 'your', by));
    return { reservation: after.reservation, intrusions: after.intrusions, news, before: before.reservation };
  }

  /** The standing now, and again when the holder or the end has changed. */
  async *follow(by: Visitor | null, signal: AbortSignal): AsyncGenerator<Standing> {
    let last: { key?: string; endMs: number } | undefined;
    for (;;) {
      const standing = await this.look(by);
      const { key, leftMs } = standing.reservation ?? {};
      const endMs = leftMs === undefined ? 0 : performance.now() + leftMs;
      if (!last || key !== last.key || Math.abs(endMs - last.endMs) > 2000 || standing.news.length > 0) {
        last = { key, endMs };
        yield standing;
      }
      await this.#pause(Math.min(POLL_MS, leftMs ?? POLL_MS), signal);
    }
  }

  async admits(by: Visitor | null): Promise<boolean> {
    const { reservation } = await this.look();
    return !reservation || reservation.key === by?.key;
  }

  /** Waits until the board is free or the caller's. It holds no lock meanwhile, so the holder's work goes ahead. */
  async admit({ by, signal, onWaiting, onNote }: Admission): Promise<void> {
    const askedAt = performance.now();
    const describe = (reservation: Reservation): string => {
      const dateMs = by ? by.dateMs + performance.now() - askedAt : Date.now();
      return describeReservation(reservation, { utcOffsetMinutes: by?.utcOffsetMinutes ?? 0, dateMs });
    };
    for await (const { reservation, news } of this.follow(by, signal)) {
      for (const text of news) onNote?.(text);
      if (!reservation || reservation.key === by?.key) return;
      onWaiting?.(`the reservation of ${describe(reservation)}`);
    }
  }

  /** Until this agent changes the record, and for `ms` at most. */
  async #pause(ms: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const over = new AbortController();
    const end = (): void => over.abort();
    signal?.addEventListener('abort', end, { signal: over.signal });
    await Promise.race([once(this.#events, 'change', over), sleep(ms, undefined, over)]).finally(end);
  }

  async #rewrite(
    edit: (record: ReservationRecord) => ReservationRecord,
  ): Promise<[before: ReservationRecord, after: ReservationRecord]> {
    const unlock = await takeLock(`reservation ${COMMON_FOLDER}`);
    try {
      const before = now(await readRecord(this.#host.folder));
      const after = { ...edit(before), serial: before.serial + 1 };
      await writeRecord(this.#host.folder, after);
      return [before, after];
    } finally {
      unlock();
    }
  }

  /** Saves what is left, and at last the end: after a reboot nothing else tells how much time had passed. */
  async #countDown(): Promise<void> {
    if (this.#isCounting) return;
    this.#isCounting = true;
    const rest = this.#host.stayAwake();
    try {
      for (;;) {
        const [, { reservation }] = await this.#rewrite((record) => record);
        if (!reservation) return;
        await this.#pause(Math.min(SAVE_EVERY_MS, reservation.leftMs));
      }
    } catch (error) {
      this.#host.log.warn({ err: error }, 'could not save the reservation');
    } finally {
      this.#isCounting = false;
      rest();
    }
  }
}
