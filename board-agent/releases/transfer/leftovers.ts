// What one upload leaves for the next, in the agent's `uploads/`. KEY stands for an app or a check's folder.
//   KEY.pages         the manifest that last arrived with all its content
//   KEY_next.pages    one whose content has not all arrived
//   KEY.SHA256.part   a file that is arriving, or whose upload broke off
// None of it is trusted, so none of it is flushed: the host checks a page by its name, and a part by its hash.
import {
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writevSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shortHash } from '../../../shared/agent-folder.ts';
import type { ManifestEntry } from '../../../shared/manifest.ts';
import { namesIn } from '../../proc.ts';
import { look, remove } from '../tree.ts';

const FORMAT = Buffer.from('moss pages 1\n');
const KEPT_MANIFESTS = 40;
const KEPT_PARTS = 4;
const PART_LIFE_MS = 7 * 24 * 3_600_000;

const OURS = /^\w+\.(pages|[0-9a-f]{64}\.part)$/;

/** Keys with an upload under way. */
const busy = new Set<string>();

const folderIn = (agentFolder: string): string => join(agentFolder, 'uploads');

export async function removeLeftovers(agentFolder: string): Promise<void> {
  const folder = folderIn(agentFolder);
  for (const name of namesIn(folder)) if (OURS.test(name)) await remove(join(folder, name));
  if (namesIn(folder).length === 0) await remove(folder);
}

function pagesIn(file: string): Buffer[] {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch {
    return [];
  }
  const pages: Buffer[] = [];
  if (!bytes.subarray(0, FORMAT.length).equals(FORMAT)) return pages;
  for (let at = FORMAT.length + 4; at < bytes.length; at += 4) {
    const length = bytes.readUInt32LE(at - 4);
    // A power cut may leave zeros.
    if (length === 0) break;
    pages.push(bytes.subarray(at, (at += length)));
  }
  return pages;
}

function writePages(file: string, pages: Buffer[]): void {
  const parts = pages.flatMap((page) => {
    const length = Buffer.allocUnsafe(4);
    length.writeUInt32LE(page.length);
    return [length, page];
  });
  const fd = openSync(file, 'w', 0o600);
  try {
    writevSync(fd, [FORMAT, ...parts]);
  } finally {
    closeSync(fd);
  }
}

/** The caller holds the lock of `home`, which is `apps/NAME` or `checks/KEY`. */
export class Leftovers {
  readonly #folder: string;
  readonly #key: string;
  readonly #manifest: string;
  readonly #draft: string;
  #earlier: string | undefined;

  constructor(home: string) {
    this.#folder = folderIn(dirname(dirname(home)));
    this.#key = shortHash(`${basename(dirname(home))}/${basename(home)}`);
    this.#manifest = join(this.#folder, `${this.#key}.pages`);
    this.#draft = join(this.#folder, `${this.#key}_next.pages`);
  }

  makeFolder(): void {
    mkdirSync(this.#folder, { recursive: true });
  }

  #newestFirst(ending: string): { name: string; path: string; mtimeMs: number }[] {
    return namesIn(this.#folder)
      .filter((name) => name.endsWith(ending) && OURS.test(name))
      .map((name) => ({
        name,
        path: join(this.#folder, name),
        mtimeMs: look(join(this.#folder, name))?.mtimeMs ?? 0,
      }))
      .toSorted((a, b) => b.mtimeMs - a.mtimeMs);
  }

  /** A new app or check is most often of the project that was sent last, so that one's manifest stands in. */
  earlierPages(): Buffer[] {
    this.#earlier ??= look(this.#manifest) ? this.#manifest : (this.#newestFirst('.pages')[0]?.path ?? '');
    return pagesIn(this.#earlier);
  }

  /** On the disk, so that they take no memory while the content arrives. If that fails, the next manifest travels whole. */
  draftPages(pages: Buffer[], earlier: Buffer[]): void {
    try {
      // ext4 flushes a file that is emptied and written again, and the deploy would wait for that.
      rmSync(this.#draft, { force: true });
      const isAsBefore = pages.length === earlier.length && pages.every((page, at) => page === earlier[at]);
      if (isAsBefore && this.#earlier === this.#manifest)
        return utimesSync(this.#manifest, new Date(), new Date());
      this.makeFolder();
      for (const { path } of this.#newestFirst('.pages').slice(KEPT_MANIFESTS - 1)) rmSync(path);
      writePages(this.#draft, pages);
    } catch {
      // A disk that is full says so when it matters.
    }
  }

  /** Until its content has arrived, the manifest before it names the bases. */
  keepPages(): void {
    if (!look(this.#draft)) return;
    rmSync(this.#manifest, { force: true });
    try {
      renameSync(this.#draft, this.#manifest);
    } catch {
      // Another upload has pruned it.
    }
  }

  partOf({ content }: ManifestEntry): string {
    return join(this.#folder, `${this.#key}.${content}.part`);
  }

  /** Removes this key's parts that are not wanted. Gives the sizes of the others, by content. */
  async keepParts(wanted: ManifestEntry[]): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    for (const { name, path } of this.#newestFirst('.part')) {
      const [key, content] = name.split('.');
      if (key !== this.#key) continue;
      const entry = wanted.find((each) => each.content === content);
      if (entry) sizes.set(entry.content, Math.min(entry.size, look(path)?.size ?? 0));
      else await remove(path);
    }
    return sizes;
  }

  /** Removes the parts that broken uploads to other apps and checks left, but for a few recent ones. */
  async dropOtherParts(spared = KEPT_PARTS - 1): Promise<void> {
    const keyOf = (name: string): string => name.slice(0, name.indexOf('.'));
    const idle = this.#newestFirst('.part').filter(
      ({ name }) => keyOf(name) !== this.#key && !busy.has(keyOf(name)),
    );
    for (const [index, { name, path, mtimeMs }] of idle.entries()) {
      if ((index >= spared || Date.now() - mtimeMs > PART_LIFE_MS) && !busy.has(keyOf(name)))
        await remove(path);
    }
  }

  /** Other uploads leave this key's parts alone meanwhile. */
  async whileBusy(work: () => Promise<void>): Promise<void> {
    busy.add(this.#key);
    await work().finally(() => busy.delete(this.#key));
  }
}
