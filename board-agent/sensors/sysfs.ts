import { closeSync, openSync, readSync } from 'node:fs';
import { basename, join } from 'node:path';
import { namesIn, readText } from '../proc.ts';

/** A read that takes longer goes to a slow bus or to firmware, and holds up the stamping of output. */
const SLOW_MS = 2;
const SLOW_READS = 3;
const SLOW_PERIOD_MS = 1000;

const scratch = Buffer.alloc(1024);

/** The paths under `root` that match a pattern, in which `*` stands for any part of a name. */
export function expand(root: string, pattern: string): string[] {
  return pattern.split('/').reduce(
    (folders, part) => {
      const matcher = new RegExp(`^${part.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
      return folders.flatMap((folder) =>
        namesIn(folder)
          .filter((name) => matcher.test(name))
          .toSorted((a, b) => a.length - b.length || (a < b ? -1 : 1))
          .map((name) => join(folder, name)),
      );
    },
    [root],
  );
}

/** Device-tree strings end in NUL. */
export function readValue(...path: string[]): string {
  return readText(join(...path))
    .replaceAll('\0', ' ')
    .trim();
}

/** A small kernel file that is kept open, which makes a reading one system call. */
export class Gauge {
  readonly #path: string;
  #fd: number | undefined;
  #slowReads = 0;
  #last = { atMs: 0, text: '' };

  constructor(path: string) {
    this.#path = path;
  }

  /** The start of the file. Empty while it cannot be read, as the X5's BPU sensor while the BPU idles. */
  read(): string {
    const atMs = performance.now();
    if (this.#slowReads >= SLOW_READS && atMs - this.#last.atMs < SLOW_PERIOD_MS) return this.#last.text;
    let text = '';
    try {
      this.#fd ??= openSync(this.#path, 'r');
      text = scratch.toString('latin1', 0, readSync(this.#fd, scratch, 0, scratch.length, 0));
    } catch {
      this.close();
    }
    this.#slowReads = performance.now() - atMs > SLOW_MS ? this.#slowReads + 1 : 0;
    this.#last = { atMs, text };
    return text;
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }
}

/** The kernel writes -1 for a figure that it does not know. */
export function countIn(...path: string[]): number | undefined {
  const text = readValue(...path);
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** Shortest first, so video2 comes before video10. */
export function namesUnder(...path: string[]): string[] {
  return expand(join(...path), '*').map((found) => basename(found));
}
