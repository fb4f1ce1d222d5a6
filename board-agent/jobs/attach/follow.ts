// Reads what is added to a log from now on, and nothing that it held before.
import { closeSync, constants, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../../shared/error.ts';
import { RECORD } from '../frames.ts';
import { lastRecords, SpoolReader } from '../spool-reader.ts';

/** The bytes are valid only during the call. */
export type OnData = (data: Buffer, isStderr: boolean) => void;

export interface Followed {
  /** A change in this folder may be a new line. */
  folder: string;
  read(onData: OnData): void;
  close(): void;
}

/** Of one file at one time, so that a flood cannot shut out the rest of the agent. */
const MOST_READS = 64;
/** The coarsest file times in use are those of FAT. */
const FILE_TIME_SLACK_MS = 2000;

const buffer = Buffer.allocUnsafeSlow(64 * 1024);
export const isLineEnd = (byte: number | undefined): boolean => byte === 10 || byte === 13;

/** Drops the rest of a line that began before now. */
function fromNextLine(isInsideLine: boolean): (data: Buffer) => Buffer {
  let isSkipping = isInsideLine;
  return (data) => {
    if (!isSkipping) return data;
    const end = data.findIndex(isLineEnd);
    isSkipping = end < 0;
    return data.subarray(isSkipping ? data.length : end + 1);
  };
}

class OpenLog {
  readonly inode: number;
  readonly #fd: number;
  #offset = 0;
  #trim = fromNextLine(false);

  /** What the file holds counts only if it was written after `sinceMs`, by the date. */
  constructor(path: string, sinceMs: number) {
    // Opening a pipe would otherwise wait for a writer.
    this.#fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const file = fstatSync(this.#fd);
    this.inode = file.ino;
    if (!file.isFile()) {
      this.close();
      throw new Error('it is not a regular file');
    }
    if (file.size === 0 || (file.birthtimeMs || file.mtimeMs + FILE_TIME_SLACK_MS) >= sinceMs) return;
    this.#offset = file.size;
    readSync(this.#fd, buffer, 0, 1, file.size - 1);
    this.#trim = fromNextLine(!isLineEnd(buffer[0]));
  }

  read(onData: OnData): void {
    // logrotate's `copytruncate` empties the file in place.
    if (fstatSync(this.#fd).size < this.#offset) [this.#offset, this.#trim] = [0, fromNextLine(false)];
    for (let count = 0; count < MOST_READS; count++) {
      const length = readSync(this.#fd, buffer, 0, buffer.length, this.#offset);
      if (length === 0) return;
      this.#offset += length;
      // A writer that does not append goes on where it was, which leaves a hole of zeros.
      const start = buffer.subarray(0, length).findIndex((byte) => byte !== 0);
      if (start >= 0) onData(this.#trim(buffer.subarray(start, length)), false);
    }
  }

  close(): void {
    closeSync(this.#fd);
  }
}

/** After a rotation it reads both files, since a program may write to the old one until it is told. */
export function followFile(path: string): Followed {
  const attachedAt = Date.now();
  const logs: OpenLog[] = [];
  function open(sinceMs: number): void {
    try {
      logs.push(new OpenLog(path, sinceMs));
    } catch (error) {
      throw new Error(`The log ${path} cannot be followed: ${messageOf(error)}.`, { cause: error });
    }
  }
  open(Infinity);
  return {
    folder: dirname(path),
    read(onData) {
      const inode = statSync(path, { throwIfNoEntry: false })?.ino;
      if (inode !== undefined && !logs.some((log) => log.inode === inode)) open(attachedAt);
      for (const log of logs) log.read(onData);
      if (logs.length > 2) logs.shift()?.close();
    },
    close: () => logs.forEach((log) => log.close()),
  };
}

/** The output of another job, which any agent may be writing. */
export function followSpool(folder: string): Followed {
  const trims = [fromNextLine(false), fromNextLine(false)];
  let last = 0;
  for (const { sequence, output } of lastRecords(folder)) {
    last = sequence;
    if (output) trims[Number(output.isStderr)] = fromNextLine(!isLineEnd(output.data.at(-1)));
  }
  const reader = new SpoolReader(folder, last);
  return {
    folder,
    read(onData) {
      for (const { output } of reader.read().map(RECORD.decode)) {
        const data = output && trims[Number(output.isStderr)]?.(output.data);
        if (data) onData(data, output.isStderr);
      }
    },
    close: () => reader.close(),
  };
}
