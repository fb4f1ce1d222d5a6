import { maskCutSecrets } from '../../../shared/secrets.ts';

/** Stands where output was dropped. conversation/output.ts looks for it. */
const gapMark = (characters: number): string => `\n[${characters} characters left out]\n`;

/** Characters kept from each end. The conversation clips further, for the model. */
const KEPT = 512 * 1024;

/** The start and the end of a stream of text, in bounded memory. */
export class BoundedOutput {
  #head = '';
  #tail = '';
  #dropped = 0;

  add(text: string): void {
    const room = KEPT - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * KEPT) this.#trim();
  }

  get text(): string {
    this.#trim();
    const pieces = this.#dropped > 0 ? [this.#head, this.#tail] : [this.#head + this.#tail];
    // The gap may fall in a secret, and so may the moment at which a running command is read.
    return pieces.map(maskCutSecrets).join(gapMark(this.#dropped));
  }

  #trim(): void {
    this.#dropped += Math.max(0, this.#tail.length - KEPT);
    this.#tail = this.#tail.slice(-KEPT);
  }
}
