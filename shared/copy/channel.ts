// A copy's messages over one byte stream: in blocks, compressed where that pays, and paced by the reader.
import type { Duplex } from 'node:stream';
import { brotliDecompressSync } from 'node:zlib';
import { Exit, messageOf, MossError } from '../error.ts';
import type { CopyBlock, CopyBlock__Output } from '../generated/moss/board/v1/CopyBlock.ts';
import type { CopyMessage, CopyMessage__Output } from '../generated/moss/board/v1/CopyMessage.ts';
import { compressNow, likelySaving } from '../transfer/frames.ts';
import { SendWindow } from '../transfer/window.ts';
import { codec } from '../wire.ts';

export const COPY_CHANNEL = 'copy';

const Block = codec<CopyBlock, CopyBlock__Output>('CopyBlock');

/** A frame is one of these, a 32-bit size, and for a block that many bytes. */
const Frame = { plain: 0, packed: 1, taken: 2 } as const;
const HEADER_BYTES = 5;
const MOST_BLOCK_BYTES = 16 * 2 ** 20;

const LEAST_WINDOW = 128 * 1024;
const MOST_WINDOW = 4 * 2 ** 20;
const PULSE_MS = 5000;
const MOST_MISSED_PULSES = 5;
const MOST_SPARE_MS = 200;
const LEAST_SAVING = 0.1;

/** The stream broke or fell silent. The copy can go on over another. */
export class ChannelLost extends Error {}

export function outOfOrder(what: string): MossError {
  return new MossError(Exit.device, `The copy was stopped, because the other side sent ${what}.`);
}

/**
 * Compression gets as much time as all else takes, which on a slow link is enough for every block, and on a
 * fast one for some.
 */
class Packer {
  #spareMs = MOST_SPARE_MS;
  #lastAt = performance.now();

  pack(block: Buffer): Buffer | undefined {
    const start = performance.now();
    this.#spareMs = Math.min(MOST_SPARE_MS, this.#spareMs + start - this.#lastAt);
    this.#lastAt = start;
    if (block.length < 512 || this.#spareMs <= 0) return undefined;
    const packed =
      likelySaving(block) > LEAST_SAVING / 2
        ? compressNow(block, this.#spareMs > MOST_SPARE_MS * 0.9 ? 5 : 1)
        : block;
    this.#lastAt = performance.now();
    this.#spareMs -= this.#lastAt - start;
    return packed.length < block.length * (1 - LEAST_SAVING) ? packed : undefined;
  }
}

export class CopyChannel {
  /** The bytes of blocks, both ways, as they travelled. */
  travelled = 0;
  readonly #stream: Duplex;
  readonly #packer = new Packer();
  readonly #ended = new AbortController();
  #wake = (): void => {};

  #outbox: CopyMessage[] = [];
  #outboxBytes = 0;
  readonly #window = new SendWindow(LEAST_WINDOW, MOST_WINDOW);

  #chunks: Buffer[] = [];
  #chunkBytes = 0;
  #neededBytes = HEADER_BYTES;
  readonly #blocks: { isPacked: boolean; body: Buffer }[] = [];
  #blockBytes = 0;
  #inbox: CopyMessage__Output[] = [];
  #missedPulses = 0;

  constructor(stream: Duplex) {
    this.#stream = stream;
    const pulse = setInterval(() => {
      if (++this.#missedPulses > MOST_MISSED_PULSES) stream.destroy();
      else this.#write(Frame.taken, 0);
    }, PULSE_MS).unref();
    const end = (): void => {
      clearInterval(pulse);
      this.#end(new ChannelLost());
    };
    stream.on('data', (chunk: Buffer) => this.#hear(chunk));
    stream.on('end', end).on('close', end).on('error', end).resume();
    if (stream.destroyed) end();
  }

  /** Aborts when nothing more can be sent, so that long work on the disk ends too. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Small on a slow link, where a cut would waste what is under way. */
  get blockBytes(): number {
    return Math.min(512 * 1024, Math.floor(this.#window.size / 4));
  }

  /** Queues a message of about this size. It leaves once a block is full, or at `flush`. */
  async send(message: CopyMessage, bytes = 64): Promise<void> {
    this.#outbox.push(message);
    this.#outboxBytes += bytes;
    if (this.#outboxBytes >= this.blockBytes) await this.flush();
  }

  async flush(last?: CopyMessage): Promise<void> {
    const block = Block.encode({ messages: last ? [...this.#outbox, last] : this.#outbox });
    [this.#outbox, this.#outboxBytes] = [[], 0];
    const packed = this.#packer.pack(block);
    while (!this.ended.aborted && this.#window.room <= 0) await this.#change();
    this.ended.throwIfAborted();
    const body = packed ?? block;
    this.#window.underWay += body.length;
    this.travelled += body.length;
    this.#write(packed ? Frame.packed : Frame.plain, body.length, body);
  }

  /** Rejects with the other side's own error, if that is what it sent. */
  async receive(): Promise<CopyMessage__Output> {
    for (;;) {
      const message = this.#inbox.pop();
      if (message?.failure) {
        const { exitCode, message: text, next } = message.failure;
        const code = Object.values(Exit).find((each) => each === exitCode) || Exit.device;
        throw new MossError(code, text, { next: next || undefined });
      }
      if (message) return message;
      if (this.#blocks.length === 0) this.ended.throwIfAborted();
      if (!this.#openBlock()) await this.#change();
    }
  }

  /** Tells the other side why this one gives up, ahead of any pacing. */
  fail(error: unknown): void {
    const { exitCode, next } = error instanceof MossError ? error : { exitCode: Exit.device, next: '' };
    const block = Block.encode({ messages: [{ failure: { exitCode, message: messageOf(error), next } }] });
    this.#write(Frame.plain, block.length, block);
  }

  /** What to report once a send has failed: the other side's reason, if it gave one before it left. */
  async lastWords(): Promise<never> {
    for (;;) await this.receive();
  }

  #change(): Promise<void> {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  #end(reason: Error): void {
    this.#ended.abort(reason);
    this.#wake();
  }

  #write(frame: number, size: number, body?: Buffer): void {
    if (!this.#stream.writable) return;
    const header = Buffer.alloc(HEADER_BYTES, frame);
    header.writeUInt32BE(size, 1);
    this.#stream.cork();
    this.#stream.write(header);
    if (body) this.#stream.write(body);
    this.#stream.uncork();
  }

  #hear(chunk: Buffer): void {
    if (this.ended.aborted) return;
    this.#missedPulses = 0;
    this.#chunks.push(chunk);
    this.#chunkBytes += chunk.length;
    if (this.#chunkBytes < this.#neededBytes) return;
    let rest = Buffer.concat(this.#chunks);
    for (; rest.length >= (this.#neededBytes = HEADER_BYTES); rest = rest.subarray(this.#neededBytes)) {
      const size = rest.readUInt32BE(1);
      if (rest[0] === Frame.taken) {
        this.#window.acknowledge(size);
        continue;
      }
      if (this.#blockBytes + size > MOST_BLOCK_BYTES) return this.#end(outOfOrder('too much at once'));
      this.#neededBytes += size;
      if (rest.length < this.#neededBytes) break;
      const body = rest.subarray(HEADER_BYTES, this.#neededBytes);
      this.#blocks.push({ isPacked: rest[0] === Frame.packed, body });
      this.#blockBytes += size;
    }
    [this.#chunks, this.#chunkBytes] = [[rest], rest.length];
    this.#wake();
  }

  #openBlock(): boolean {
    const block = this.#blocks.shift();
    if (!block) return false;
    const { isPacked, body } = block;
    this.#blockBytes -= body.length;
    this.travelled += body.length;
    this.#write(Frame.taken, body.length);
    try {
      const plain = isPacked ? brotliDecompressSync(body, { maxOutputLength: MOST_BLOCK_BYTES }) : body;
      this.#inbox = Block.decode(plain).messages.toReversed();
    } catch {
      throw outOfOrder('a damaged block');
    }
    return true;
  }
}
