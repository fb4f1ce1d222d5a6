// The agent's end of the listening thread: it hands pipes over, and takes stamped output back.
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { listen, offsetAfter, type Layout, type Order, type Setup } from './listening-thread.ts';

const LAYOUT: Layout = {
  ringBytes: 2 * 2 ** 20,
  headerBytes: 24,
  readBytes: 64 * 1024,
  paused: -1,
  blocked: -2,
  written: 0,
  taken: 1,
};

const LONG_TURN_MS = 200;
const REST_MS = 20;

/** The agent is one file of packed chunks, so there is no script to point a thread at. It sleeps until its setup comes. */
const SOURCE = `
const [{ parentPort }, net, fs] = ['node:worker_threads', 'node:net', 'node:fs'].map((name) => require(name));
parentPort.once('message', (workerData) => (${String(listen)})({ parentPort, workerData }, net, fs, ${String(offsetAfter)}));`;

let spare: Worker | undefined;

function startThread(): Worker {
  // V8 would compact the new heap some 8 s after its start, which on a slow board is a pause of 100 ms.
  setFlagsFromString('--no-memory-reducer');
  return new Worker(SOURCE, { eval: true, env: {}, execArgv: [] });
}

/** A thread takes as long to start as Node does, so the next measurement's starts while its files arrive. */
export function startSpareThread(): void {
  if (spare) return;
  const thread = (spare = startThread());
  // The measurement then starts its own, and reports what is wrong.
  const forget = (): void => {
    if (spare === thread) spare = undefined;
  };
  thread.on('error', forget).on('exit', forget);
}

export function endSpareThread(): void {
  void spare?.terminate();
  spare = undefined;
}

/** The bytes are valid only during the call. */
export type OnStamped = (data: Buffer, timeMs: number) => void;

export interface StamperOptions {
  now: () => number;
  /** The thread was not listening for `lengthMs`, up to `timeMs`. If `hasBlocked`, the workload had to wait. */
  onPause: (timeMs: number, lengthMs: number, hasBlocked: boolean) => void;
  onFailure: (error: unknown) => void;
}

/** One serves all the pipes of a measurement. */
export class Stamper {
  readonly #options: StamperOptions;
  readonly #ring = new SharedArrayBuffer(LAYOUT.ringBytes + LAYOUT.readBytes);
  readonly #bytes = Buffer.from(this.#ring);
  readonly #doubles = new Float64Array(this.#ring);
  readonly #offsets = new Int32Array(new SharedArrayBuffer(8));
  readonly #channels: OnStamped[] = [];
  readonly #unanswered: (() => void)[] = [];
  readonly #thread: Worker;
  #hasExited = false;
  #isTaking = false;
  #isDue = false;
  #isClosed = false;
  #rest: NodeJS.Timeout | undefined;

  constructor(options: StamperOptions) {
    this.#options = options;
    const zeroMs = Number(process.hrtime.bigint()) / 1e6 - options.now();
    const setup: Setup = { layout: LAYOUT, ring: this.#ring, offsets: this.#offsets, zeroMs };
    this.#thread = (spare ?? startThread())
      .on('message', (message) => (message === 'done' ? this.#unanswered.shift()?.() : this.#catchUpSoon()))
      .on('error', options.onFailure)
      .on('exit', () => {
        this.#hasExited = true;
        for (const answer of this.#unanswered.splice(0)) answer();
      });
    spare = undefined;
    this.#thread.postMessage(setup, []);
  }

  /** Resolves once the thread listens. The result takes the last of the output, and closes the descriptor. */
  async read(fd: number, relay: number | undefined, onData: OnStamped): Promise<() => Promise<void>> {
    const channel = this.#channels.push(onData) - 1;
    await this.#order({ channel, fd, relay });
    return async () => {
      await this.#order({ channel });
      this.catchUp();
    };
  }

  /** Passes on all that has been stamped so far. */
  catchUp(): void {
    if (this.#isTaking || this.#isClosed) return;
    this.#isTaking = true;
    const startMs = performance.now();
    const written = Atomics.load(this.#offsets, LAYOUT.written);
    for (let offset = Atomics.load(this.#offsets, LAYOUT.taken); offset !== written;) {
      offset = this.#take(offset);
      Atomics.store(this.#offsets, LAYOUT.taken, offset);
    }
    this.#makeRoom(performance.now() - startMs);
    this.#isTaking = false;
  }

  /** Nothing more is passed on, so nobody need wait for the thread's end. */
  close(): void {
    this.#isClosed = true;
    void this.#thread.terminate();
  }

  /**
   * Wakes a thread that found the ring full. A write to the spool takes several turns of the loop, and were a flood
   * to fill each of them, the write would be seconds late, and so would the news of a full disk.
   */
  #makeRoom(tookMs: number): void {
    const wake = (): void => {
      this.#rest = undefined;
      Atomics.notify(this.#offsets, LAYOUT.taken);
    };
    if (tookMs > LONG_TURN_MS) this.#rest ??= setTimeout(wake, REST_MS);
    else if (!this.#rest) wake();
  }

  /** Node serves a thread's messages a thousand at a time. Were each to parse, a flood would shut out all else. */
  #catchUpSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => {
      this.#isDue = false;
      this.catchUp();
    });
  }

  #take(offset: number): number {
    const channel = this.#doubles[offset / 8] ?? 0;
    const timeMs = this.#doubles[offset / 8 + 1] ?? 0;
    const size = this.#doubles[offset / 8 + 2] ?? 0;
    const start = offset + LAYOUT.headerBytes;
    if (channel < 0) this.#options.onPause(timeMs, size, channel === LAYOUT.blocked);
    else if (size > 0) this.#channels[channel]?.(this.#bytes.subarray(start, start + size), timeMs);
    return offsetAfter(offset, channel < 0 ? 0 : size, LAYOUT);
  }

  #order(order: Order): Promise<void> {
    if (this.#hasExited) return Promise.resolve();
    this.#thread.postMessage(order, []);
    return new Promise((resolve) => this.#unanswered.push(resolve));
  }
}
