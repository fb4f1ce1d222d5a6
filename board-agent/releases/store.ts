import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, statfsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { HashCache } from '../../shared/hash-cache.ts';
import { breathe, hashFile } from '../../shared/hashing.ts';
import { sizeOf, type ManifestEntry } from '../../shared/manifest.ts';
import { formatBytes } from '../../shared/size.ts';
import { namesIn } from '../proc.ts';
import { whenFreed } from './freeing.ts';
import { keptBytes, keptFolder } from './kept.ts';
import { hashesFileIn, homesOf, isLarge, links, placesOf } from './large-files.ts';
import { boundOutputs } from './outputs.ts';
import { hasContent, remove } from './tree.ts';

/** Up to this size a file is copied without leaving the main thread. */
const SMALL_BYTES = 2 ** 20;

/** Copies a file so that writing to one never changes the other. Uses copy-on-write where the file system has it. */
export async function copy(from: string, to: string, size: number): Promise<void> {
  if (size > SMALL_BYTES) return copyFile(from, to, constants.COPYFILE_FICLONE);
  copyFileSync(from, to);
  await breathe();
}

const NO_CACHE: Pick<HashCache, 'hash'> = { hash: (path, _, signal) => hashFile(path, signal) };

/** Up to this many names, asking for each is quicker than listing a folder. */
const FEW_NAMES = 200;

/**
 * One app's or check's part of the board's content, under its hashes. Parts that have the same content share it by
 * hard links. The file system counts those, so pruning or deleting one part never takes anything from another, and
 * needs no lock. What an interrupted upload completed is kept.
 */
export class Store {
  /** The folder of the app or check. */
  readonly home: string;
  readonly agentFolder: string;
  /** For the store and its trees. */
  readonly hashes: HashCache;
  readonly #folder: string;
  readonly #names: Set<string>;

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true });
    this.#folder = folder;
    this.home = dirname(folder);
    this.agentFolder = dirname(dirname(this.home));
    this.hashes = new HashCache(hashesFileIn(this.home));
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

  /** A power cut may have damaged the stored file, or a check that ran in it. */
  async holds(entry: ManifestEntry, signal?: AbortSignal): Promise<boolean> {
    if (!this.lists(entry)) return false;
    // A small one is seldom asked for twice, and is not worth a row in the cache.
    const hashes = entry.size > SMALL_BYTES ? this.hashes : NO_CACHE;
    if (await hasContent(hashes, this.pathOf(entry), entry, signal)) return true;
    await this.#drop(entry.content);
    return false;
  }

  async #drop(name: string): Promise<void> {
    await remove(join(this.#folder, name));
    this.#names.delete(name);
  }

  /** Takes the content from a file in a tree, if that still has it. */
  async #adopt(path: string, entry: ManifestEntry, signal?: AbortSignal): Promise<boolean> {
    if (!(await hasContent(this.hashes, path, entry, signal))) return false;
    await this.#drop(entry.content);
    this.#names.add(entry.content);
    await copy(path, this.pathOf(entry), entry.size).catch(() => {});
    return this.holds(entry, signal);
  }

  /** Removes from `missing` what another app or check has. */
  async #gather(missing: Map<string, ManifestEntry>, signal?: AbortSignal): Promise<void> {
    const parts = [
      ...homesOf(this.agentFolder, 'apps').map((home) => join(home, 'objects')),
      ...homesOf(this.agentFolder, 'checks').map((home) => join(home, 'incoming')),
    ];
    for (const part of parts.filter((it) => it !== this.#folder)) {
      for (const name of missing.size > FEW_NAMES ? namesIn(part) : missing.keys()) {
        const [entry, file] = [missing.get(name), `${part}/${name}`];
        if (!entry || !existsSync(file)) continue;
        const isLinked = links(file, this.pathOf(entry));
        if (isLinked) this.#names.add(name);
        if (await (isLinked ? this.holds(entry, signal) : this.#adopt(file, entry, signal)))
          missing.delete(name);
      }
    }
  }

  /**
   * Gets these files' content from wherever the board has it. Gives the entries whose content it has nowhere, each
   * content once, in their order. `placeOf` names a file in a tree that may have it.
   */
  async lacking(
    files: ManifestEntry[],
    {
      signal,
      placeOf,
    }: { signal?: AbortSignal; placeOf?: (entry: ManifestEntry) => string | undefined } = {},
  ): Promise<ManifestEntry[]> {
    const missing = new Map<string, ManifestEntry>();
    for (const entry of files) {
      if (!missing.has(entry.content) && !(await this.holds(entry, signal)))
        missing.set(entry.content, entry);
    }
    if (missing.size > 0) await this.#gather(missing, signal);
    for (const entry of missing.values()) {
      const apps = isLarge(entry) ? homesOf(this.agentFolder, 'apps') : [];
      for (const place of [placeOf?.(entry), ...apps.flatMap((app) => placesOf(app, entry.content))]) {
        if (place === undefined || !(await this.#adopt(place, entry, signal))) continue;
        missing.delete(entry.content);
        break;
      }
    }
    // What comes next is written after this.
    this.hashes.noteWrites();
    return [...missing.values()];
  }

  #freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.#folder);
    return bavail * bsize;
  }

  async hasRoomFor(entries: ManifestEntry[]): Promise<boolean> {
    if (sizeOf(entries) <= this.#freeBytes()) return true;
    await whenFreed();
    return sizeOf(entries) <= this.#freeBytes();
  }

  /** Superseded outputs give way first, unless that could not be enough. */
  async needRoomFor(entries: ManifestEntry[], onNote: (note: string) => void): Promise<void> {
    if (await this.hasRoomFor(entries)) return;
    const { agentFolder } = this;
    if (sizeOf(entries) <= this.#freeBytes() + (await keptBytes(agentFolder)))
      for (const note of await boundOutputs(agentFolder, [], sizeOf(entries))) onNote(note);
    if (await this.hasRoomFor(entries)) return;
    const kept = await keptBytes(agentFolder);
    const hint = kept > 0 ? ` (${keptFolder(agentFolder)} holds ${formatBytes(kept)})` : '';
    throw new MossError(
      Exit.device,
      `The board needs ${formatBytes(sizeOf(entries))} for this build, and has ${formatBytes(this.#freeBytes())} free at ${this.#folder}.`,
      { next: `Free some space there${hint}, or add the device again with --agent-dir on a larger disk.` },
    );
  }

  /** `spare` may take further names out of those that are to go. */
  async keepOnly(entries: ManifestEntry[], spare?: (unclaimed: Set<string>) => Promise<void>): Promise<void> {
    const unclaimed = new Set(this.#names);
    for (const { content } of entries) unclaimed.delete(content);
    await spare?.(unclaimed);
    for (const name of unclaimed) await this.#drop(name);
  }
}
