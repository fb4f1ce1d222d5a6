// Bulk content shares its SSH connection with the pings that show a link to be alive. SSH would queue 2 MB ahead of
// them, which on a slow link is long enough for it to be given up. So the receiver acknowledges what has arrived,
// and no more is under way than the link has lately carried in two seconds.

const LATELY_MS = 2000;

export class SendWindow {
  underWay = 0;
  readonly #leastBytes: number;
  readonly #mostBytes: number;
  readonly #lately: { at: number; bytes: number }[] = [];
  #latelyBytes = 0;

  constructor(leastBytes: number, mostBytes = Infinity) {
    this.#leastBytes = leastBytes;
    this.#mostBytes = mostBytes;
  }

  get size(): number {
    while ((this.#lately[0]?.at ?? Infinity) < performance.now() - LATELY_MS)
      this.#latelyBytes -= this.#lately.shift()?.bytes ?? 0;
    return Math.min(this.#mostBytes, this.#leastBytes + this.#latelyBytes);
  }

  get room(): number {
    return this.size - this.underWay;
  }

  acknowledge(bytes: number): void {
    this.underWay -= bytes;
    this.#latelyBytes += bytes;
    this.#lately.push({ at: performance.now(), bytes });
  }
}
