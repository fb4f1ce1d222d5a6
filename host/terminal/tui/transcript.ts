import type { Block } from '../screen.ts';
import { cut } from '../views/layout.ts';

/** What is over. Each block is laid out once for a width, so a long session draws as quickly as a short one. */
export class Transcript {
  #blocks: Block[] = [];
  #lines: string[] = [];
  #drawn = 0;
  #width = 0;
  #isOpen = false;

  add(block: Block, isJoined: boolean): void {
    this.#blocks.push(isJoined ? block : (width, isOpen) => ['', ...block(width, isOpen)]);
  }

  toggleFolds(): void {
    this.#isOpen = !this.#isOpen;
    this.#width = 0;
  }

  clear(): void {
    this.#blocks = [];
    this.#width = 0;
  }

  lines(width: number): readonly string[] {
    if (width !== this.#width) [this.#lines, this.#drawn, this.#width] = [[], 0, width];
    for (const block of this.#blocks.slice(this.#drawn)) {
      for (const line of block(width, this.#isOpen)) this.#lines.push(cut(line, width));
    }
    this.#drawn = this.#blocks.length;
    return this.#lines;
  }
}
