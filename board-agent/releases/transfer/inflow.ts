// Turns what arrives of an upload's content into steps. See shared/transfer/frames.ts.
import type { Socket } from 'node:net';
import { Exit, MossError } from '../../../shared/error.ts';
import { ACKNOWLEDGED_BYTES, Acknowledgement } from '../../../shared/release-wire.ts';
import {
  BODY_BYTES,
  decompress,
  HEADER_BYTES,
  readHeader,
  readStep,
  STEP_BYTES,
  type StepHead,
} from '../../../shared/transfer/frames.ts';

/** The link goes on while the board writes, until this much is waiting. */
const MOST_WAITING_BYTES = 3 * BODY_BYTES;
/**
 * An answer or a write costs as much as some 32 kB of content does. So on a quick link, what arrives within this time
 * is answered at once, and written at once unless there is plenty sooner.
 */
const GATHER_MS = 8;
const PLENTY_BYTES = BODY_BYTES / 2;

export const lengthOf = (pieces: Buffer[]): number => pieces.reduce((sum, { length }) => sum + length, 0);

export class Inflow {
  readonly #socket: Socket | undefined;
  readonly #chunks: Buffer[] = [];
  #waitingBytes = 0;
  #hasEnded: boolean;
  /** From when the board has had to hold the link up, until it has to wait for it again. */
  #isBehind = false;
  #answers = '';
  #isGathering = false;
  #wake = (): void => {};

  /** Takes all of the content, or the raw channel on which it comes. */
  constructor(source: Buffer | Socket) {
    if (Buffer.isBuffer(source)) {
      this.#hasEnded = true;
      this.#add(source);
      return;
    }
    this.#socket = source;
    this.#hasEnded = !source.readable;
    let owed = 0;
    source.on('data', (chunk: Buffer) => {
      const count = Math.floor((owed += chunk.length) / ACKNOWLEDGED_BYTES);
      owed %= ACKNOWLEDGED_BYTES;
      this.#answers += Acknowledgement[this.#isBehind ? 'heldUp' : 'awaited'].repeat(count);
      this.#add(chunk);
      if (!this.#isGathering) this.#passOn(source);
      else if (this.#waitingBytes >= PLENTY_BYTES) this.#wake();
      if (this.#waitingBytes < MOST_WAITING_BYTES) return;
      this.#isBehind = true;
      source.pause();
    });
    const end = (): void => {
      this.#hasEnded = true;
      this.#wake();
    };
    source.once('end', end).once('close', end).resume();
  }

  #passOn(socket: Socket): void {
    this.#wake();
    this.#isGathering = this.#answers !== '' && socket.writable;
    if (!this.#isGathering) return;
    socket.write(this.#answers);
    this.#answers = '';
    setTimeout(() => this.#passOn(socket), GATHER_MS);
  }

  #add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#waitingBytes += chunk.length;
  }

  /** At least one byte, and at most `length`. */
  async some(length: number): Promise<Buffer[]> {
    while (this.#waitingBytes === 0) {
      if (this.#hasEnded)
        throw new MossError(Exit.device, 'The upload broke off.', { next: 'Run it again.' });
      this.#isBehind = false;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    const pieces: Buffer[] = [];
    let left = Math.min(length, this.#waitingBytes);
    this.#waitingBytes -= left;
    for (let chunk; left > 0 && (chunk = this.#chunks.shift()); left -= chunk.length) {
      if (chunk.length > left) this.#chunks.unshift(chunk.subarray(left));
      pieces.push(chunk.length > left ? chunk.subarray(0, left) : chunk);
    }
    if (this.#waitingBytes < MOST_WAITING_BYTES - BODY_BYTES) this.#socket?.resume();
    return pieces;
  }
}

async function exactly(source: Pick<Inflow, 'some'>, length: number): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for (let left = length; left > 0; left = length - lengthOf(pieces))
    pieces.push(...(await source.some(left)));
  return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
}

/** The bodies of the frames, end to end. One that is not compressed is passed on as it comes, and is never copied. */
export class Bodies {
  readonly #inflow: Inflow;
  #plainBytes = 0;
  #unpacked: Buffer = Buffer.alloc(0);

  constructor(inflow: Inflow) {
    this.#inflow = inflow;
  }

  /** At least one byte, and at most `length`. */
  async some(length: number): Promise<Buffer[]> {
    while (this.#plainBytes === 0 && this.#unpacked.length === 0) {
      const frame = readHeader(await exactly(this.#inflow, HEADER_BYTES));
      if (frame.isCompressed)
        this.#unpacked = await decompress(await exactly(this.#inflow, frame.length), BODY_BYTES);
      else this.#plainBytes = frame.length;
    }
    if (this.#plainBytes > 0) {
      const pieces = await this.#inflow.some(Math.min(length, this.#plainBytes));
      this.#plainBytes -= lengthOf(pieces);
      return pieces;
    }
    const piece = this.#unpacked.subarray(0, length);
    this.#unpacked = this.#unpacked.subarray(length);
    return [piece];
  }

  async nextStep(): Promise<StepHead> {
    return readStep(await exactly(this, STEP_BYTES));
  }
}
