// The thread that reads a measurement's output and stamps it, and does nothing else. It has a heap of its own, so
// neither the agent's work nor its garbage holds it up. A timer tells it when something did all the same.
import type * as Fs from 'node:fs';
import type * as Net from 'node:net';
import type * as Threads from 'node:worker_threads';

/** What the two threads agree on. Records lie in a ring, each after three doubles: its channel, time and size. */
export interface Layout {
  ringBytes: number;
  headerBytes: number;
  readBytes: number;
  /** Channels whose records are no output: their size is how many milliseconds the thread was not listening. */
  paused: number;
  blocked: number;
  /** The places of the two offsets into the ring. */
  written: number;
  taken: number;
}

export interface Setup {
  layout: Layout;
  /** The ring, and after it room for one read. */
  ring: SharedArrayBuffer;
  offsets: Int32Array;
  /** When the job's clock began, on the clock of `process.hrtime`. */
  zeroMs: number;
}

/** Without a descriptor, the channel is to be closed. Each order is answered with `done`. */
export interface Order {
  channel: number;
  fd?: number;
  /** The process that copies a terminal into this pipe. Its delays are moss's too. */
  relay?: number;
}

/** Where the next record goes. None is split at the ring's end. */
export function offsetAfter(
  offset: number,
  bytes: number,
  { ringBytes, headerBytes, readBytes }: Layout,
): number {
  const next = offset + headerBytes + Math.ceil(bytes / 8) * 8;
  return next + headerBytes + readBytes > ringBytes ? 0 : next;
}

/** The thread is started from this function's text, so it may use nothing but its arguments and the globals. */
export function listen(
  threads: typeof Threads,
  net: typeof Net,
  fs: typeof Fs,
  after: typeof offsetAfter,
): void {
  const BEAT_MS = 15;
  const LONGEST_GAP_MS = 45;
  /** Reads that are closer than this belong to one frame. */
  const BURST_MS = 5;
  const RELAY_PERIOD_MS = 1000;
  /** A timer is this late on an idle board. */
  const SLACK_MS = 5;
  const { layout, ring, offsets, zeroMs }: Setup = threads.workerData;
  const { ringBytes, headerBytes, readBytes } = layout;
  const [bytes, doubles] = [Buffer.from(ring), new Float64Array(ring)];
  const buffer = bytes.subarray(ringBytes);
  const sockets = new Map<number, Net.Socket>();
  const port = threads.parentPort;
  // In this order, a pause between the two readings cannot date output before its process began.
  const originMs = -performance.now() + Number(process.hrtime.bigint()) / 1e6 - zeroMs;
  let awakeMs = originMs + performance.now();
  let dueMs = Infinity;
  let pausedMs = 0;
  let timer: NodeJS.Timeout | undefined;
  let timerMs = 0;
  /** When output last came, and the two gaps before that. */
  let [heardMs, gapMs, earlierGapMs] = [0, 0, 0];
  let [offset, unannounced] = [0, 0];

  function put(channel: number, size: number): void {
    const length = channel < 0 ? 0 : size;
    doubles[offset / 8] = channel;
    doubles[offset / 8 + 1] = awakeMs;
    doubles[offset / 8 + 2] = size;
    if (length > 0) bytes.copyWithin(offset + headerBytes, ringBytes, ringBytes + length);
    offset = after(offset, length, layout);
    Atomics.store(offsets, layout.written, offset);
    // The agent looks by itself several times a second. Only a flood is worth waking it for.
    if ((unannounced += headerBytes + length) < readBytes) return;
    unannounced = 0;
    port?.postMessage('flood');
  }

  function wake(): void {
    const nowMs = originMs + performance.now();
    pausedMs = nowMs > dueMs + SLACK_MS ? nowMs - awakeMs : 0;
    awakeMs = nowMs;
    if (pausedMs === 0) return;
    dueMs = nowMs + BEAT_MS;
    put(layout.paused, pausedMs);
  }

  /** With the ring full, the workload has to wait for the agent's parsing. */
  function awaitRoom(): void {
    for (let hasWaited = false; ; hasWaited = true) {
      const taken = Atomics.load(offsets, layout.taken);
      if ((offset - taken + ringBytes) % ringBytes < ringBytes - 4 * readBytes) {
        if (hasWaited) wake();
        if (hasWaited && pausedMs > 0) put(layout.blocked, pausedMs);
        return;
      }
      Atomics.wait(offsets, layout.taken, taken);
    }
  }

  /** Each call gives how long a process has waited for a core since the last, or 0 if the kernel does not say. */
  function watchWaiting(pid: number): () => number {
    let totalMs = Infinity;
    return () => {
      const beforeMs = totalMs;
      try {
        totalMs = Number(fs.readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[1]) / 1e6;
      } catch {
        return 0;
      }
      return Math.max(0, totalMs - beforeMs);
    };
  }

  function open(channel: number, fd: number, relay: number | undefined): void {
    const relayWait = relay === undefined ? undefined : watchWaiting(relay);
    let askedMs = -Infinity;
    const callback = (length: number): boolean => {
      wake();
      // A pipe that filled up meanwhile has made the workload wait. Its pages are seldom full to the last byte.
      if (pausedMs > 0 && length > readBytes / 2) put(layout.blocked, pausedMs);
      const sinceMs = awakeMs - heardMs;
      const isOverdue = sinceMs > Math.min(gapMs, earlierGapMs) + 2 * SLACK_MS;
      if (relayWait && (isOverdue || awakeMs - askedMs > RELAY_PERIOD_MS)) {
        const waitedMs = Math.min(relayWait(), sinceMs);
        askedMs = awakeMs;
        if (isOverdue && waitedMs > SLACK_MS) put(layout.paused, waitedMs);
      }
      if (sinceMs > BURST_MS) {
        earlierGapMs = gapMs;
        gapMs = sinceMs;
        heardMs = awakeMs;
        putOffBeat();
      }
      put(channel, length);
      awaitRoom();
      return true;
    };
    // Code is slow the first time that it runs, which must not be at the first line.
    callback(0);
    const options: Net.SocketConstructorOpts & { onread: Net.OnReadOpts } = {
      fd,
      writable: false,
      onread: { buffer, callback },
    };
    sockets.set(
      channel,
      new net.Socket(options).on('error', () => {}),
    );
  }

  /** One whole turn of the loop takes what the pipe holds. Its end may never come: a daemon can keep it open. */
  function close(channel: number): void {
    setImmediate(setImmediate, () => {
      sockets.get(channel)?.destroy();
      sockets.delete(channel);
      port?.postMessage('done');
    });
  }

  function setBeat(waitMs: number): void {
    dueMs = awakeMs + waitMs;
    if (timer && waitMs === timerMs) return void timer.refresh();
    clearTimeout(timer);
    timer = setTimeout(beat, (timerMs = waitMs));
  }

  /** A line shows that the thread is awake. While they come at a steady pace, only one that is overdue needs a beat. */
  function putOffBeat(): void {
    const paceMs = Math.min(gapMs, earlierGapMs);
    const waitMs = Math.round(paceMs + SLACK_MS);
    if (waitMs <= BEAT_MS || paceMs > LONGEST_GAP_MS) return;
    // A timer of the same length costs half as much as a new one, so it is chosen to fit the next lines too.
    setBeat(timerMs <= waitMs && timerMs >= waitMs - 3 ? timerMs : waitMs - 1);
    dueMs = awakeMs + waitMs;
  }

  function beat(): void {
    wake();
    awaitRoom();
    const expectedMs = heardMs + Math.min(gapMs, earlierGapMs, LONGEST_GAP_MS) + SLACK_MS;
    setBeat(Math.max(BEAT_MS, Math.round(expectedMs - awakeMs)));
  }

  beat();
  port?.on('message', ({ channel, fd, relay }: Order) => {
    if (fd === undefined) return close(channel);
    open(channel, fd, relay);
    port.postMessage('done');
  });
}
