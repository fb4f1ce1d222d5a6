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
import { onLentPieces } from '../../../shared/transfer/lent-pieces.ts';

/** The link goes on while the board writes, until this much is waiting. */
const MOST_WAITING_BYTES = 2 * BODY_BYTES;
/**
 * An answer or a write costs as much as some 32 kB of content does. So on a quick link, what arrives within this time
 * is answered at once, and written at once unless there is plenty sooner.
 */
const GATHER_MS = 8;
const PLENTY_BYTES = BODY_BYTES / 2;

export class Inflow {
  readonly #socket: Socket | undefined;
  /** Two buffers take turns: one is filled while the other is given out. So an upload leaves no garbage. */
  #filling: Buffer = Buffer.alloc(0);
  #emptying: Buffer = Buffer.alloc(0);
  #waitingBytes = 0;
  /** What is left to give out. */
  #rest: Buffer = Buffer.alloc(0);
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
      this.#rest = source;
      return;
    }
    this.#socket = source;
    this.#hasEnded = !source.readable;
    let owed = 0;
    onLentPieces(source, (chunk) => {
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
    source.once('end', end).once('close', end);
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
    const needed = this.#waitingBytes + chunk.length;
    if (needed > this.#filling.length) {
      const larger = Buffer.allocUnsafe(needed + MOST_WAITING_BYTES);
      this.#filling.copy(larger, 0, 0, this.#waitingBytes);
      this.#filling = larger;
    }
    this.#waitingBytes += chunk.copy(this.#filling, this.#waitingBytes);
  }

  /** At least one byte, and at most `length`. They are lent until the next call. */
  async some(length: number): Promise<Buffer> {
    if (this.#rest.length === 0) {
      while (this.#waitingBytes === 0) {
        if (this.#hasEnded)
          throw new MossError(Exit.device, 'The upload broke off.', { next: 'Run it again.' });
        this.#isBehind = false;
        await new Promise<void>((resolve) => (this.#wake = resolve));
      }
      [this.#filling, this.#emptying] = [this.#emptying, this.#filling];
      this.#rest = this.#emptying.subarray(0, this.#waitingBytes);
      this.#waitingBytes = 0;
      this.#socket?.resume();
    }
    const piece = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return piece;
  }
}

/** Lent, as what `some` gives is. */
async function exactly(source: Pick<Inflow, 'some'>, length: number): Promise<Buffer> {
  const first = await source.some(length);
  if (first.length === length) return first;
  const whole = Buffer.allocUnsafe(length);
  for (let at = first.copy(whole); at < length;) at += (await source.some(length - at)).copy(whole, at);
  return whole;
}

/** The bodies of the frames, end to end. One that is not compressed is passed on as it comes. */
export class Bodies {
  readonly #inflow: Inflow;
  #plainBytes = 0;
  #unpacked: Buffer = Buffer.alloc(0);

  constructor(inflow: Inflow) {
    this.#inflow = inflow;
  }

  /** At least one byte, and at most `length`. They are lent until the next call. */
  async some(length: number): Promise<Buffer> {
    while (this.#plainBytes === 0 && this.#unpacked.length === 0) {
      const frame = readHeader(await exactly(this.#inflow, HEADER_BYTES));
      if (frame.isCompressed)
        this.#unpacked = await decompress(await exactly(this.#inflow, frame.length), BODY_BYTES);
      else this.#plainBytes = frame.length;
    }
    if (this.#plainBytes > 0) {
      const piece = await this.#inflow.some(Math.min(length, this.#plainBytes));
      this.#plainBytes -= piece.length;
      return piece;
    }
    const piece = this.#unpacked.subarray(0, length);
    this.#unpacked = this.#unpacked.subarray(length);
    return piece;
  }

  async nextStep(): Promise<StepHead> {
    return readStep(await exactly(this, STEP_BYTES));
  }
}
