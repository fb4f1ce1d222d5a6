// A service's log: two plain files of bounded size, with its secrets masked.
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { appendFile, rename, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { MaskedStream } from '../../shared/masks.ts';
import { formatBytes } from '../../shared/size.ts';
import { LineSplitter } from '../jobs/lines.ts';
import { servicePath } from './place.ts';

const FILE_BYTES = 4 * 2 ** 20;
const FLUSH_MS = 200;
/** What may be written at once, and then each second. Of a flood the latest lines are kept, and the flash is spared. */
const BURST_BYTES = 2 ** 20;
const BYTES_PER_SECOND = 128 * 1024;
const LAST_LINES = 30;
const CHUNK_BYTES = 256 * 1024;

export interface LogStream {
  write(data: Buffer): void;
  end(): void;
}

export class ServiceLog {
  readonly #path: string;
  #queue: string[] = [];
  #queuedBytes = 0;
  #droppedBytes = 0;
  #allowance = { bytes: BURST_BYTES, atMs: performance.now() };
  #writing: Promise<void> | undefined;

  constructor(home: string) {
    this.#path = servicePath(home, 'log');
  }

  say(sentence: string): void {
    this.#add('moss', [sentence]);
  }

  open(name: string, masks: Record<string, string>): LogStream {
    const [masked, lines] = [new MaskedStream(new Map(Object.entries(masks))), new LineSplitter()];
    return {
      write: (data) => this.#add(name, lines.push(masked.push(data))),
      end: () => this.#add(name, [...lines.push(masked.end()), ...lines.push(Buffer.from('\n'))]),
    };
  }

  async flush(): Promise<void> {
    await this.#writing;
  }

  #add(name: string, lines: string[]): void {
    if (lines.length === 0) return;
    const prefix = `${new Date().toISOString()} ${name && `[${name}] `}`;
    for (const line of lines) this.#queuedBytes += Buffer.byteLength(line) + prefix.length + 1;
    for (const line of lines) this.#queue.push(`${prefix}${line}\n`);
    if (this.#queuedBytes > 2 * BURST_BYTES) this.#keepLatest(BURST_BYTES);
    this.#writing ??= this.#writeQueue();
  }

  #keepLatest(bytes: number): void {
    let count = 0;
    for (; this.#queuedBytes > bytes && count < this.#queue.length; count++) {
      const size = Buffer.byteLength(this.#queue[count] ?? '');
      this.#queuedBytes -= size;
      this.#droppedBytes += size;
    }
    this.#queue.splice(0, count);
  }

  /** Off the main thread, and what the disk will not take is lost: a log must never hold up the service. */
  async #writeQueue(): Promise<void> {
    while (this.#queue.length > 0) {
      await sleep(FLUSH_MS);
      const atMs = performance.now();
      const earned = ((atMs - this.#allowance.atMs) * BYTES_PER_SECOND) / 1000;
      const bytes = Math.min(BURST_BYTES, this.#allowance.bytes + earned);
      this.#keepLatest(bytes);
      this.#allowance = { bytes: bytes - this.#queuedBytes, atMs };
      const gap = `${new Date().toISOString()} [moss] ${formatBytes(this.#droppedBytes)} of output left out.\n`;
      const text = (this.#droppedBytes > 0 ? gap : '') + this.#queue.join('');
      [this.#queue, this.#queuedBytes, this.#droppedBytes] = [[], 0, 0];
      await this.#append(Buffer.from(text)).catch(() => {});
    }
    this.#writing = undefined;
  }

  async #append(data: Buffer): Promise<void> {
    const { size = 0 } = (await stat(this.#path).catch(() => undefined)) ?? {};
    if (size > 0 && size + data.length > FILE_BYTES) await rename(this.#path, `${this.#path}.1`);
    await appendFile(this.#path, data, { mode: 0o600 });
  }
}

/** Gives whole lines, each once, also across a rotation. */
class LogReader {
  readonly #path: string;
  #file: { fd: number; offset: number } | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  read(): Buffer {
    const inode = statSync(this.#path, { throwIfNoEntry: false })?.ino;
    const rest = this.#readOn();
    if (inode === undefined || (this.#file && fstatSync(this.#file.fd).ino === inode)) return rest;
    this.close();
    this.#file = { fd: openSync(this.#path, 'r'), offset: 0 };
    return Buffer.concat([rest, this.#readOn()]);
  }

  close(): void {
    if (this.#file) closeSync(this.#file.fd);
    this.#file = undefined;
  }

  #readOn(): Buffer {
    const file = this.#file;
    if (!file) return Buffer.alloc(0);
    const data = Buffer.alloc(Math.max(0, fstatSync(file.fd).size - file.offset));
    readSync(file.fd, data, 0, data.length, file.offset);
    const whole = data.subarray(0, data.lastIndexOf('\n') + 1);
    file.offset += whole.length;
    return whole;
  }
}

function lastLines(data: Buffer, count: number): Buffer {
  let start = data.length;
  for (let left = count; left > 0 && start > 0; left--)
    start = start > 1 ? data.lastIndexOf('\n', start - 2) + 1 : 0;
  return data.subarray(start);
}

function* chunksOf(data: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < data.length; start = end) {
    end = data.indexOf('\n', start + CHUNK_BYTES) + 1 || data.length;
    yield data.subarray(start, end);
  }
}

export async function* readLog(
  home: string,
  { tail = Infinity, follow = false, signal }: { tail?: number; follow?: boolean; signal?: AbortSignal },
): AsyncGenerator<Buffer> {
  const [older, newer] = [new LogReader(servicePath(home, 'log.1')), new LogReader(servicePath(home, 'log'))];
  try {
    const past = Buffer.concat([older.read(), newer.read()]);
    older.close();
    yield* chunksOf(lastLines(past, tail));
    if (!follow) return;
    for (;;) {
      await sleep(FLUSH_MS, undefined, { signal });
      yield* chunksOf(newer.read());
    }
  } finally {
    older.close();
    newer.close();
  }
}

/** For the report of a start that has just failed. */
export async function lastWords(home: string): Promise<string> {
  // The supervisor is still stopping what is left, and writes in batches.
  await sleep(3 * FLUSH_MS);
  const chunks: Buffer[] = [];
  for await (const chunk of readLog(home, { tail: LAST_LINES })) chunks.push(chunk);
  const lines = Buffer.concat(chunks).toString().replaceAll(/^\S+ /gm, '').split('\n');
  const end = lines.findLastIndex((line) => !line.startsWith('[moss] ') && line !== '') + 1;
  const start = lines.slice(0, end).findLastIndex((line) => line.startsWith('[moss] Starting')) + 1;
  // A start that printed nothing must not be blamed for the lines of the one before it.
  return lines.slice(end).some((line) => line.startsWith('[moss] Stopped'))
    ? ''
    : lines.slice(start, end).join('\n');
}
