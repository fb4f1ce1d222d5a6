// A copy's messages over one byte stream: in blocks, compressed where that pays, and paced by the reader.
import type { Duplex } from 'node:stream';
import { brotliDecompressSync } from 'node:zlib';
import { Exit, messageOf, MossError } from '../error.ts';
import type { CopyBlock, CopyBlock__Output } from '../generated/moss/board/v1/CopyBlock.ts';
import type { CopyMessage, CopyMessage__Output } from '../generated/moss/board/v1/CopyMessage.ts';
import { compressNow, likelySaving } from '../transfer/frames.ts';
import { onLentPieces } from '../transfer/lent-pieces.ts';
import { SendWindow } from '../transfer/window.ts';
import { codec } from '../wire.ts';

export const COPY_CHANNEL = 'copy';

const Messages = codec<CopyBlock, CopyBlock__Output>('CopyBlock');

/**
 * A frame is one of these, a 32-bit size, and for a block that many bytes. A block holds messages, or else the bare
 * content of one large `data` message, which encoding would only copy.
 */
const Frame = { messages: 0, content: 2, taken: 4 } as const;
/** Added to the kind of a block that is compressed. */
const PACKED = 1;
const HEADER_BYTES = 5;
const MOST_BLOCK_BYTES = 16 * 2 ** 20;
const LEAST_BARE_BYTES = 128 * 1024;
export const MOST_CONTENT_BYTES = 512 * 1024;

const LEAST_WINDOW = 128 * 1024;
const MOST_WINDOW = 4 * 2 ** 20;
const PULSE_MS = 5000;
const MOST_MISSED_PULSES = 5;
const MOST_SPARE_MS = 200;
const LEAST_SAVING = 0.1;
/** Within a file that does not shrink, it is tried again this often: on a slow link, that is for each block. */
const RETRY_MS = 10;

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
  #retryAt = 0;

  pack(block: Buffer, isContent: boolean): Buffer | undefined {
    const start = performance.now();
    this.#spareMs = Math.min(MOST_SPARE_MS, this.#spareMs + start - this.#lastAt);
    this.#lastAt = start;
    if (!isContent) this.#retryAt = 0;
    if (block.length < 512 || this.#spareMs <= 0 || start < this.#retryAt) return undefined;
    const packed =
      likelySaving(block) > LEAST_SAVING / 2
        ? compressNow(block, this.#spareMs > MOST_SPARE_MS * 0.9 ? 5 : 1)
        : block;
    this.#lastAt = performance.now();
    this.#spareMs -= this.#lastAt - start;
    if (packed.length < block.length * (1 - LEAST_SAVING)) return packed;
    if (isContent) this.#retryAt = this.#lastAt + RETRY_MS;
    return undefined;
  }
}

interface Block {
  kind: number;
  body: Buffer;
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

  readonly #header = Buffer.alloc(HEADER_BYTES);
  /** The block that is arriving, once its header is whole, and how much has come of the one or the other. */
  #arriving: Block | undefined;
  #arrivedBytes = 0;
  readonly #blocks: Block[] = [];
  /** The bodies of full blocks of content are used again, so that a large file leaves no garbage. */
  readonly #spares: Buffer[] = [];
  #lent: Buffer | undefined;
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
    stream.on('end', end).on('close', end).on('error', end);
    onLentPieces(stream, (piece) => this.#hear(piece));
    if (stream.destroyed) end();
  }

  /** Aborts when nothing more can be sent, so that long work on the disk ends too. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Small on a slow link, where a cut would waste what is under way. */
  get blockBytes(): number {
    return Math.min(MOST_CONTENT_BYTES, Math.floor(this.#window.size / 4));
  }

  /** Queues a message of about this size. It leaves once a block is full, or at `flush`. */
  async send(message: CopyMessage, bytes = 64): Promise<void> {
    this.#outbox.push(message);
    this.#outboxBytes += bytes;
    if (this.#outboxBytes >= this.blockBytes) await this.flush();
  }

  async flush(last?: CopyMessage): Promise<void> {
    const block = Messages.encode({ messages: last ? [...this.#outbox, last] : this.#outbox });
    [this.#outbox, this.#outboxBytes] = [[], 0];
    await this.#sendBlock(Frame.messages, block);
  }

  /** Sends a `data` message. The caller may then use the buffer again. */
  async sendContent(data: Buffer): Promise<void> {
    if (data.length < LEAST_BARE_BYTES) return this.send({ data: Buffer.from(data) }, data.length);
    if (this.#outbox.length > 0) await this.flush();
    let isWritten = false;
    await this.#sendBlock(Frame.content, data, () => {
      isWritten = true;
      this.#wake();
    });
    await this.#until(() => isWritten);
  }

  /** Rejects with the other side's own error, if that is what it sent. `data` is lent until the next call. */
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
    const block = Messages.encode({ messages: [{ failure: { exitCode, message: messageOf(error), next } }] });
    this.#write(Frame.messages, block.length, block);
  }

  /** What to report once a send has failed: the other side's reason, if it gave one before it left. */
  async lastWords(): Promise<never> {
    for (;;) await this.receive();
  }

  async #sendBlock(kind: number, block: Buffer, onWritten?: () => void): Promise<void> {
    const packed = this.#packer.pack(block, kind === Frame.content);
    await this.#until(() => this.#window.room > 0);
    const body = packed ?? block;
    this.#window.underWay += body.length;
    this.travelled += body.length;
    this.#write(packed ? kind + PACKED : kind, body.length, body, onWritten);
  }

  async #until(isSo: () => boolean): Promise<void> {
    while (!this.ended.aborted && !isSo()) await this.#change();
    this.ended.throwIfAborted();
  }

  #change(): Promise<void> {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  #end(reason: Error): void {
    this.#ended.abort(reason);
    this.#wake();
  }

  #write(frame: number, size: number, body?: Buffer, onWritten?: () => void): void {
    if (!this.#stream.writable) return onWritten?.();
    const header = Buffer.alloc(HEADER_BYTES, frame);
    header.writeUInt32BE(size, 1);
    this.#stream.cork();
    this.#stream.write(header);
    if (body) this.#stream.write(body, onWritten);
    this.#stream.uncork();
  }

  #hear(piece: Buffer): void {
    this.#missedPulses = 0;
    for (let at = 0; at < piece.length && !this.ended.aborted;) {
      const into = this.#arriving?.body ?? this.#header;
      const count = piece.copy(into, this.#arrivedBytes, at);
      at += count;
      if ((this.#arrivedBytes += count) < into.length) return;
      if (this.#arriving) this.#blocks.push(this.#arriving);
      this.#arriving = this.#arriving ? undefined : this.#readHeader();
      this.#arrivedBytes = 0;
      this.#wake();
    }
  }

  /** Gives the block that follows it, if one does. */
  #readHeader(): Block | undefined {
    const [kind, size] = [this.#header.readUInt8(), this.#header.readUInt32BE(1)];
    if (kind === Frame.taken) this.#window.acknowledge(size);
    else if ((this.#blockBytes += size) > MOST_BLOCK_BYTES) this.#end(outOfOrder('too much at once'));
    else if (kind === Frame.content && size === MOST_CONTENT_BYTES)
      return { kind, body: this.#spares.pop() ?? Buffer.allocUnsafe(size) };
    else if (size > 0) return { kind, body: Buffer.allocUnsafe(size) };
    return undefined;
  }

  #openBlock(): boolean {
    if (this.#lent) this.#spares.push(this.#lent);
    this.#lent = undefined;
    const block = this.#blocks.shift();
    if (!block) return false;
    const { kind, body } = block;
    if (kind === Frame.content && body.length === MOST_CONTENT_BYTES) this.#lent = body;
    this.#blockBytes -= body.length;
    this.travelled += body.length;
    this.#write(Frame.taken, body.length);
    try {
      const plain = kind & PACKED ? brotliDecompressSync(body, { maxOutputLength: MOST_BLOCK_BYTES }) : body;
      this.#inbox = kind & Frame.content ? [{ data: plain }] : Messages.decode(plain).messages.toReversed();
    } catch {
      throw outOfOrder('a damaged block');
    }
    return true;
  }
}
