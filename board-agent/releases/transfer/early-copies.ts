// A release needs a copy of its own of each file that arrives, and needs it on the disk. So the file is written twice
// as it comes, and the disk works while the link does. That only saves time: a copy that is missing is made from the
// store, and each is checked against its hash and flushed in the tree, as any other file is.
import { closeSync, constants, copyFileSync, mkdirSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sizeOf, type ManifestEntry } from '../../../shared/manifest.ts';
import { flush, flushAll, MOST_FLUSHED_SINGLY } from '../stored.ts';
import { remove } from '../tree.ts';

/** Less than this is copied in no time. */
const LEAST_BYTES = 2 ** 20;
const FLUSHED_BYTES = 8 * 2 ** 20;

const folderIn = (home: string): string => join(home, 'objects', 'arriving');

export const removeEarlyCopies = (home: string): Promise<void> => remove(folderIn(home));

/** A clone takes no time and no room, which is better still. */
function clonesIn(folder: string): boolean {
  const probe = join(folder, 'probe');
  writeFileSync(probe, '');
  try {
    copyFileSync(probe, `${probe}d`, constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    return false;
  }
}

/** For one upload to an app. After any trouble with the disk, it makes no more copies and gives out none. */
export class EarlyCopies {
  readonly #folder: string;
  /** By content. */
  readonly #due = new Set<string>();
  readonly #whole = new Set<string>();
  readonly #areMany: boolean;
  #open: { fd: number; path: string; content: string } | undefined;
  #unflushedBytes = 0;
  #flushing: Promise<void> | undefined;
  #hasFailed = false;

  /** Of the files that are `wanted` from the host, only those that would be `copied` to the tree. */
  constructor(home: string, { wanted, copied }: { wanted: ManifestEntry[]; copied: ManifestEntry[] }) {
    this.#folder = folderIn(home);
    this.#areMany = wanted.length > MOST_FLUSHED_SINGLY;
    if (sizeOf(wanted) < LEAST_BYTES) return;
    this.#attempt(() => {
      mkdirSync(this.#folder);
      if (!clonesIn(this.#folder)) for (const { content } of copied) this.#due.add(content);
    });
  }

  /** For a file that comes from its first byte. */
  begin({ content }: ManifestEntry): void {
    if (!this.#due.delete(content)) return;
    const path = `${this.#folder}/${content}`;
    this.#attempt(() => (this.#open = { fd: openSync(path, 'wx', 0o600), path, content }));
  }

  write(piece: Buffer): void {
    const open = this.#open;
    if (!open) return;
    this.#attempt(() => writeFileSync(open.fd, piece));
    if ((this.#unflushedBytes += piece.length) >= FLUSHED_BYTES) this.#flushing ??= this.#flush(open.path);
  }

  end(isSound: boolean): void {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    try {
      closeSync(open.fd);
      if (isSound) this.#whole.add(open.content);
    } catch {
      this.#hasFailed = true;
    }
  }

  /** False if there is no copy of that content, or no longer. */
  async moveTo(path: string, { content }: ManifestEntry): Promise<boolean> {
    // A disk reports a failed write only once, so the flush in the tree would not learn of it.
    if (this.#flushing) await this.#flushing;
    if (this.#whole.delete(content))
      return this.#attempt(() => renameSync(`${this.#folder}/${content}`, path));
    return false;
  }

  async #flush(path: string): Promise<void> {
    this.#unflushedBytes = 0;
    const flushing = this.#areMany ? flushAll(this.#folder) : flush(path).then(() => true);
    if (!(await flushing.catch(() => false))) this.#hasFailed = true;
    this.#flushing = undefined;
  }

  #attempt(change: () => unknown): boolean {
    try {
      if (!this.#hasFailed) change();
    } catch {
      this.#hasFailed = true;
    }
    return !this.#hasFailed;
  }
}
