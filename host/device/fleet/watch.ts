// Links that stay open to a fleet, for asking it again and again.
import { setTimeout } from 'node:timers/promises';
import type { ServiceStatus__Output } from '../../../shared/generated/moss/board/v1/ServiceStatus.ts';
import { Services } from '../../../shared/service-wire.ts';
import type { Board } from '../link/board.ts';
import { openDevice } from '../link/open.ts';
import { LinkError } from '../link/transport.ts';
import { mapDevices, type EachOptions } from './each.ts';
import { patiently, type PatienceOptions } from './fleet.ts';
import { probe, type Reports } from './probes.ts';

/** A reading waits this long for boards that were down, and then goes on without them. */
const REDIAL_WAIT_MS = 1000;
/** A refused login that is tried at every scrape gets the account locked. */
const REFUSED_PAUSE_MS = 300_000;

export interface WatchOptions extends PatienceOptions, EachOptions {
  /** Told when a board goes down, and with no error when it is back. */
  onChange?: (id: string, error?: unknown) => void;
}

export type Vitals = Pick<Reports, 'info' | 'resources' | 'temperature'> & {
  services: ServiceStatus__Output[];
};

export class FleetWatch {
  readonly #ids: readonly string[];
  readonly #options: WatchOptions;
  readonly #closing = new AbortController();
  readonly #boards = new Map<string, Board>();
  /** The boards that are down, and when each may be dialled again. */
  readonly #down = new Map<string, number>();
  #dialling: Promise<unknown> | undefined;

  constructor(ids: readonly string[], options: WatchOptions = {}) {
    this.#ids = ids;
    const signal = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])]);
    this.#options = { ...options, signal };
  }

  /** Dials the boards that have no link, a bounded number at once. It never rejects. */
  connect(): Promise<unknown> {
    const due = this.#ids.filter(
      (id) => !this.#boards.has(id) && (this.#down.get(id) ?? 0) <= performance.now(),
    );
    return (this.#dialling ??= mapDevices(due, (id) => this.#dial(id), this.#options)
      .catch(() => {})
      .finally(() => (this.#dialling = undefined)));
  }

  /** Asks every linked board at once, so that no dead one delays the others. A board that is down is absent. */
  async read(): Promise<Map<string, Vitals>> {
    await Promise.race([this.connect(), setTimeout(REDIAL_WAIT_MS, undefined, { ref: false })]);
    const vitals = new Map<string, Vitals>();
    await Promise.all(
      [...this.#boards].map(async ([id, board]) => {
        try {
          vitals.set(id, await patiently(id, this.#options, ({ signal }) => vitalsOf(board, signal)));
          if (this.#down.delete(id)) this.#options.onChange?.(id);
        } catch (error) {
          this.#boards.delete(id);
          this.#markDown(id, error);
          await board.close();
        }
      }),
    );
    return vitals;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#dialling;
    await Promise.all([...this.#boards.values()].map((board) => board.close()));
  }

  async #dial(id: string): Promise<void> {
    // The time-out for a reading is too short for a first login to a slow board.
    const options = { ...this.#options, timeoutMs: undefined };
    try {
      this.#boards.set(id, await patiently(id, options, (bounded) => openDevice(id, bounded)));
    } catch (error) {
      this.#markDown(id, error);
    }
  }

  #markDown(id: string, error: unknown): void {
    if (this.#options.signal?.aborted) return;
    if (!this.#down.has(id)) this.#options.onChange?.(id, error);
    this.#down.set(id, error instanceof LinkError ? 0 : performance.now() + REFUSED_PAUSE_MS);
  }
}

async function vitalsOf(board: Board, signal: AbortSignal): Promise<Vitals> {
  const [info, resources, temperature, { services }] = await Promise.all([
    probe(board, 'info', { signal }),
    probe(board, 'resources', { signal }),
    probe(board, 'temperature', { signal }),
    board.call(Services.List, {}, { signal }),
  ]);
  return { info, resources, temperature, services };
}
