// Writes an upload's content as its window allows. The board's acknowledgements also tell how quick the link is.
import type { Duplex } from 'node:stream';
import { ACKNOWLEDGED_BYTES, Acknowledgement } from '../../../shared/release-wire.ts';
import { SendWindow } from '../../../shared/transfer/window.ts';

const LEAST_UNDER_WAY_BYTES = 256 * 1024;
const SLICE_BYTES = 256 * 1024;
/** What each acknowledgement leaves of the weight of those before it: the last 2 MB or so count. */
const MEMORY = 0.97;
/** Fewer say more about the round trip than about the speed. */
const LEAST_MEASURED = 6;

/** A channel that breaks is not reported from here: the board's call says why. */
export class PacedChannel {
  readonly #channel: Duplex;
  #wake = (): void => {};
  readonly #window = new SendWindow(LEAST_UNDER_WAY_BYTES);
  /** When each stretch that is still to be acknowledged had been written. */
  readonly #writtenAt: number[] = [];
  #lastAt = 0;
  readonly #measured = { count: 0, bytes: 0, ms: 0 };

  constructor(channel: Duplex) {
    this.#channel = channel;
    channel.on('drain', () => this.#wake()).on('close', () => this.#wake());
    channel.on('data', (answers: Buffer) => {
      for (const answer of answers.toString('latin1')) this.#acknowledge(answer === Acknowledgement.awaited);
      this.#wake();
    });
  }

  /** In bytes a millisecond, over the time in which neither the host nor the board held the link up. */
  get linkSpeed(): number | undefined {
    const { count, bytes, ms } = this.#measured;
    return count < LEAST_MEASURED ? undefined : bytes / ms;
  }

  /** False if the channel has closed. `onWritten` is told of each slice, and `onFree` when `bytes` may be used again. */
  async write(bytes: Buffer, onWritten: (length: number) => void, onFree?: () => void): Promise<boolean> {
    for (let at = 0; at < bytes.length;) {
      while (this.#channel.writable && this.#room() <= 0)
        await new Promise<void>((resolve) => (this.#wake = resolve));
      if (!this.#channel.writable) return false;
      const slice = bytes.subarray(
        at,
        at + Math.min(SLICE_BYTES, Math.max(this.#room(), ACKNOWLEDGED_BYTES)),
      );
      at += slice.length;
      this.#window.underWay += slice.length;
      this.#channel.write(slice, at === bytes.length ? onFree : undefined);
      while (this.#writtenAt.length + 1 <= this.#window.underWay / ACKNOWLEDGED_BYTES)
        this.#writtenAt.push(performance.now());
      onWritten(slice.length);
    }
    return true;
  }

  #room(): number {
    return this.#channel.writableNeedDrain ? 0 : this.#window.room;
  }

  #acknowledge(wasAwaited: boolean): void {
    const [now, measured] = [performance.now(), this.#measured];
    const since = Math.max(this.#writtenAt.shift() ?? now, this.#lastAt);
    this.#window.acknowledge(ACKNOWLEDGED_BYTES);
    // The first also waited for the channel to be taken up.
    if (wasAwaited && this.#lastAt > 0) {
      measured.count++;
      measured.bytes = measured.bytes * MEMORY + ACKNOWLEDGED_BYTES;
      measured.ms = measured.ms * MEMORY + (now - since);
    }
    this.#lastAt = now;
  }
}
