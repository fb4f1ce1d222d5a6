// A lock between processes, whichever user or version they belong to. It is a listening socket, so it is freed
// by death, and a waiter that connects is told who holds it and learns at once when they let go.
// The address and the one line that is sent must stay the same in every version.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { shortHash } from '../shared/agent-folder.ts';
import { Exit, hasCode, MossError } from '../shared/error.ts';

const IS_ABSTRACT = process.platform === 'linux';
const LONGEST_HOLDER = 300;
const SILENCE_MS = 60_000;

export interface LockOptions {
  holder?: string;
  signal?: AbortSignal;
  onWaiting?: (holder: string) => void;
  /** How long a holder may take to say who it is. */
  silenceMs?: number;
}

function addressOf(name: string): string {
  const id = `moss-lock-${shortHash(name)}`;
  // Node 20 pads an abstract name to its full length and later ones do not. A full name is the same in both.
  return IS_ABSTRACT ? `\0${id}`.padEnd(108, '-') : `/tmp/${id}`;
}

async function tryLock(path: string, holder: string): Promise<(() => void) | undefined> {
  const waiters = new Set<Socket>();
  const server = createServer((waiter) => {
    waiters.add(waiter);
    waiter.on('error', () => waiter.destroy()).on('close', () => waiters.delete(waiter));
    waiter.resume().write(`${holder.slice(0, LONGEST_HOLDER)}\n`);
  });
  try {
    await once(server.listen({ path, writableAll: !IS_ABSTRACT }), 'listening');
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE')) return undefined;
    throw error;
  }
  return () => {
    server.close();
    for (const waiter of waiters) waiter.destroy();
  };
}

/** Waits for a while at most, and is then called again: each new connection shows that the holder still answers. */
async function waitForHolder(path: string, options: LockOptions): Promise<void> {
  const { signal, onWaiting, silenceMs = SILENCE_MS } = options;
  const socket = connect({ path }).setEncoding('utf8');
  let isFrozen = false;
  socket.once('data', (text: string) => onWaiting?.(text.slice(0, LONGEST_HOLDER).trim()));
  socket.setTimeout(silenceMs, () => {
    isFrozen = socket.bytesRead === 0;
    socket.destroy();
  });
  try {
    await once(socket, 'close', { signal });
  } catch (error) {
    // A socket in the file system outlives its process.
    if (!IS_ABSTRACT && hasCode(error, 'ECONNREFUSED')) rmSync(path, { force: true });
    await setTimeout(20, undefined, { signal });
  } finally {
    socket.destroy();
  }
  if (!isFrozen) return;
  throw new MossError(Exit.device, 'Another agent on the board holds a lock, and does not answer.', {
    next: 'End it, as the user whose agent it is: moss device stop ID',
  });
}

/** Waits for the lock with this name, and returns a function that releases it. */
export async function takeLock(name: string, options: LockOptions = {}): Promise<() => void> {
  const path = addressOf(name);
  for (;;) {
    options.signal?.throwIfAborted();
    const release = await tryLock(path, options.holder ?? '');
    if (release) return release;
    await waitForHolder(path, options);
  }
}
