import { createHash } from 'node:crypto';
import { chmodSync, chownSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { USUAL_MODE, writeWhole } from '../../../shared/write.ts';

export const LARGEST_FILE_BYTES = 32 * 1024 * 1024;

/** The file's bytes, or undefined if there is no such file. */
export function readBytes(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // Reading a pipe or a device could wait for ever.
  if (!stats.isFile())
    throw new Error(`${path} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  if (stats.size > LARGEST_FILE_BYTES)
    throw new Error(`${path} is over 32 MB. Use exec to work on a part of it.`);
  return readFileSync(path);
}

export const isBinary = (bytes: Buffer): boolean => bytes.includes(0);

/** A reader sees the old file or the new one, never a part. The mode stays, and under root the owner too. */
export function replaceFile(path: string, content: string | Buffer): void {
  const old = statSync(path, { throwIfNoEntry: false });
  const prepare = (draft: string): void => {
    if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid);
    if (old) chmodSync(draft, old.mode);
  };
  mkdirSync(dirname(path), { recursive: true });
  writeWhole(path, content, { mode: old?.mode ?? USUAL_MODE, flush: true, prepare });
}

const digest = (bytes: Buffer | string): string => createHash('sha256').update(bytes).digest('hex');

/** What each file held when the model last saw it, so that it cannot overwrite what it has not seen. */
export class SeenFiles {
  readonly #digests = new Map<string, string>();
  readonly #lines = new Map<string, Set<string>>();

  /** `shown` is the part that the model has read, or wrote itself. */
  remember(path: string, content: Buffer | string | undefined, shown: string[]): void {
    if (content === undefined) this.#digests.delete(path);
    else this.#digests.set(path, digest(content));
    this.#lines.set(path, new Set([...this.linesOf(path), ...shown]));
  }

  linesOf(path: string): ReadonlySet<string> {
    return this.#lines.get(path) ?? new Set();
  }

  hasChanged(path: string, content: Buffer): boolean {
    const seen = this.#digests.get(path);
    return seen !== undefined && seen !== digest(content);
  }
}
