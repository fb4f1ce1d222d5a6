// Node gives a child sockets where a shell would give it pipes, and `echo > /dev/stdout` fails on a socket.
// Only `mkfifo` can make real ones. That costs a process, so they are made in advance, several at a time.
import { execFile, spawn } from 'node:child_process';
import { constants, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { Socket, type OnReadOpts, type SocketConstructorOpts } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

const BATCH = 24;
/** The most that a pipe can hold. */
const PIPE_BYTES = 2 ** 20;

/** One buffer for all reads, so that a flood of output makes no garbage. */
const shared = Buffer.alloc(64 * 1024);

export interface Pipe {
  readFd: number;
  writeFd: number;
}

export class PipeSupply {
  readonly #folder: string;
  readonly #ready: Pipe[] = [];
  #making: Promise<void> | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async take(): Promise<Pipe> {
    for (;;) {
      const pipe = this.#ready.pop();
      if (pipe) return pipe;
      await (this.#making ??= this.#make().finally(() => (this.#making = undefined)));
    }
  }

  async #make(): Promise<void> {
    const folder = mkdtempSync(join(this.#folder, 'pipes-'));
    const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
    try {
      await promisify(execFile)('mkfifo', paths);
      for (const path of paths) {
        const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
        this.#ready.push({ readFd, writeFd: openSync(path, constants.O_WRONLY) });
      }
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}

/** Reads a pipe. The bytes passed to `onData` are valid only during the call. */
export class PipeReader {
  readonly #fd: number;
  readonly #socket: Socket;
  readonly #onData: (data: Buffer) => void;

  constructor(fd: number, onData: (data: Buffer) => void) {
    const callback = (length: number): boolean => {
      onData(shared.subarray(0, length));
      return true;
    };
    const options: SocketConstructorOpts & { onread: OnReadOpts } = {
      fd,
      writable: false,
      onread: { buffer: shared, callback },
    };
    this.#fd = fd;
    this.#onData = onData;
    this.#socket = new Socket(options).on('error', () => {});
  }

  setPaused(isPaused: boolean): void {
    if (isPaused) this.#socket.pause();
    else this.#socket.resume();
  }

  /**
   * Takes what is left and stops, without waiting for an end that a daemon may hold off for ever. A daemon
   * that is to live on needs a reader, or its next line would kill it with SIGPIPE.
   */
  close(sparesWriters: boolean): void {
    if (this.#socket.destroyed) return;
    if (!this.#drain() && sparesWriters) {
      spawn('cat', { cwd: '/', detached: true, stdio: [this.#fd, 'ignore', 'ignore'] })
        .on('error', () => {})
        .unref();
    }
    this.#socket.destroy();
  }

  /** Whether every writer has gone. */
  #drain(): boolean {
    for (let total = 0; total <= PIPE_BYTES;) {
      let length: number;
      try {
        length = readSync(this.#fd, shared);
      } catch {
        return false;
      }
      if (length === 0) return true;
      this.#onData(shared.subarray(0, length));
      total += length;
    }
    return false;
  }
}
