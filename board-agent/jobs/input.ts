import type { Writable } from 'node:stream';
import type { FeedRequest__Output } from '../../shared/generated/moss/board/v1/FeedRequest.ts';

/** A job's standard input. It may be fed before the command has started, and the same bytes twice. */
export class Input {
  readonly #stream: Promise<Writable | null>;
  #settle: (stream: Writable | null) => void = () => {};
  #received = 0;

  constructor() {
    this.#stream = new Promise((resolve) => (this.#settle = resolve));
  }

  connect(stream: Writable | null): void {
    this.#settle(stream);
  }

  close(): void {
    this.#settle(null);
    void this.#stream.then((stream) => stream?.destroy());
  }

  /** Resolves when the command has taken the bytes, with whether it takes more. */
  async feed({ offset, data, isLast }: FeedRequest__Output): Promise<boolean> {
    const stream = await this.#stream;
    if (!stream?.writable) return false;
    if (offset > this.#received) throw new Error("Some of the job's input was skipped.");
    const fresh = data.subarray(this.#received - offset);
    this.#received += fresh.length;
    await new Promise((resolve) => stream.write(fresh, resolve));
    if (isLast) stream.end();
    return stream.writable;
  }
}
