// A file grows under a hidden name beside its own, and takes its own only when it is whole and on the disk.
import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from '../error.ts';
import { DRAFT } from './side.ts';

/** Up to this many files are flushed one by one. An SD card takes milliseconds over each. */
const FEW = 16;

function tagOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** A hidden name beside `path`, of a length that fits however long the path's own name is. */
export function draftPath(path: string, key: string): string {
  return join(dirname(path), `.${tagOf(`${basename(path)}/${key}`)}.moss-part`);
}

/** The drafts of one try at a copy. Their names are its own, so that two tries never write to one file. */
export class Drafts {
  readonly #token = randomBytes(4).toString('hex');
  readonly #left = new Map<string, Map<string, string[]>>();

  pathFor(path: string): string {
    return join(dirname(path), `.${tagOf(basename(path))}-${this.#token}.moss-part`);
  }

  /** Takes over the longest draft that earlier tries left for this path, and gives its size. The rest go. */
  claim(path: string): number {
    const left = this.#leftIn(dirname(path));
    const [longest, ...others] = ((left.size > 0 && left.get(tagOf(basename(path)))) || [])
      .flatMap((draft) => {
        const stats = lstatSync(draft, { throwIfNoEntry: false });
        // In a shared folder such as /tmp, another user could have put it there.
        const isOurs =
          stats?.isFile() && stats.nlink === 1 && stats.uid === (process.getuid?.() ?? stats.uid);
        return stats && isOurs ? { draft, size: stats.size } : [];
      })
      .toSorted((a, b) => b.size - a.size);
    for (const { draft } of others) rmSync(draft, { force: true });
    if (longest?.size) renameSync(longest.draft, this.pathFor(path));
    else if (longest) rmSync(longest.draft, { force: true });
    return longest?.size ?? 0;
  }

  /** Whether this folder takes `a` and `A` for one name, as on macOS, Windows and FAT. */
  foldsCase(folder: string): boolean {
    const probe = this.pathFor(join(folder, '\0'));
    writeFileSync(probe, '', { flag: 'wx' });
    const folds = existsSync(join(folder, basename(probe).toUpperCase()));
    rmSync(probe);
    return folds;
  }

  #leftIn(folder: string): Map<string, string[]> {
    const known = this.#left.get(folder);
    if (known) return known;
    const left = new Map<string, string[]>();
    this.#left.set(folder, left);
    try {
      for (const name of readdirSync(folder)) {
        const [, tag] = DRAFT.exec(name) ?? [];
        if (tag) left.set(tag, [...(left.get(tag) ?? []), join(folder, name)]);
      }
    } catch (error) {
      // A drop folder can be written and not listed.
      if (!hasCode(error, 'EACCES')) throw error;
    }
    return left;
  }
}

async function flushOne(path: string): Promise<void> {
  const handle = await open(path, 'r+');
  await handle
    .datasync()
    .catch((error: unknown) => hasCode(error, 'EINVAL', 'ENOTSUP') || Promise.reject(error))
    .finally(() => handle.close());
}

/** Without this, a power cut could leave an empty file under its final name. Gives the error of each that failed. */
export async function flushDrafts(drafts: { draft: string; disk: number }[]): Promise<Map<string, unknown>> {
  const failed = new Map<string, unknown>();
  if (drafts.length > FEW && process.platform === 'linux') {
    const oneOnEachDisk = new Map(drafts.map(({ disk, draft }) => [disk, draft])).values();
    const flushing = promisify(execFile)('sync', ['-f', ...oneOnEachDisk]);
    if (await flushing.catch(() => undefined)) return failed;
  }
  for (let at = 0; at < drafts.length; at += FEW) {
    const some = drafts.slice(at, at + FEW);
    await Promise.all(
      some.map(({ draft }) => flushOne(draft).catch((error: unknown) => failed.set(draft, error))),
    );
  }
  return failed;
}
