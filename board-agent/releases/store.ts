import { constants, copyFileSync, mkdirSync, readdirSync } from 'node:fs';
import { renameSync, statfsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { breathe } from '../../shared/hashing.ts';
import { sizeOf, type ManifestEntry } from '../../shared/manifest.ts';
import { formatBytes } from '../../shared/size.ts';
import { keptBytes, keptFolder } from './kept.ts';
import { hasContent, remove } from './tree.ts';

/** Up to this size a file is copied without leaving the main thread. */
const SMALL_BYTES = 2 ** 20;

/** Copies a file so that writing to one never changes the other. Uses copy-on-write where the file system has it. */
export async function copy(from: string, to: string, size: number): Promise<void> {
  if (size > SMALL_BYTES) return copyFile(from, to, constants.COPYFILE_FICLONE);
  copyFileSync(from, to);
  await breathe();
}

/** Content under its hash. No job runs in here, and what an interrupted upload completed is kept. */
export class Store {
  readonly #folder: string;
  readonly #names: Set<string>;

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true });
    this.#folder = folder;
    this.#names = new Set(readdirSync(folder));
  }

  pathOf({ content }: Pick<ManifestEntry, 'content'>): string {
    return join(this.#folder, content);
  }

  /** Moves a file on the store's file system into its place. The caller has checked it against the entry's hash. */
  admit(path: string, entry: ManifestEntry): void {
    renameSync(path, this.pathOf(entry));
    this.#names.add(entry.content);
  }

  lists(entry: ManifestEntry): boolean {
    return this.#names.has(entry.content);
  }

  /** Hashes the stored file again, since a power cut or a worn card may have damaged it. */
  async holds(entry: ManifestEntry, signal?: AbortSignal): Promise<boolean> {
    return this.lists(entry) && hasContent(this.pathOf(entry), entry, signal);
  }

  /** Takes the content from a file on the board, if that still has it. */
  async adopt(path: string, entry: ManifestEntry, signal?: AbortSignal): Promise<boolean> {
    await remove(this.pathOf(entry));
    await copy(path, this.pathOf(entry), entry.size);
    this.#names.add(entry.content);
    return this.holds(entry, signal);
  }

  #freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.#folder);
    return bavail * bsize;
  }

  hasRoomFor(entries: ManifestEntry[]): boolean {
    return sizeOf(entries) <= this.#freeBytes();
  }

  async needRoomFor(entries: ManifestEntry[]): Promise<void> {
    if (this.hasRoomFor(entries)) return;
    const agentFolder = join(this.#folder, '../../..');
    const kept = await keptBytes(agentFolder);
    const hint = kept > 0 ? ` (${keptFolder(agentFolder)} holds ${formatBytes(kept)})` : '';
    throw new MossError(
      Exit.device,
      `The board needs ${formatBytes(sizeOf(entries))} for this build, and has ${formatBytes(this.#freeBytes())} free at ${this.#folder}.`,
      { next: `Free some space there${hint}, or add the device again with --agent-dir on a larger disk.` },
    );
  }

  async keepOnly(hashes: ReadonlySet<string>): Promise<void> {
    for (const name of this.#names) {
      if (hashes.has(name)) continue;
      await remove(join(this.#folder, name));
      this.#names.delete(name);
    }
  }
}
