// What a copy's sources hold. A source that is a link is followed; links inside a folder stay links.
import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readdirSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { Exit, MossError } from '../error.ts';
import { breathe } from '../hashing.ts';
import { readStart } from '../read-start.ts';
import { glimpseOf } from './glimpse.ts';
import {
  cannot,
  DRAFT,
  type Entry,
  fitsName,
  MOST_ENTRIES,
  type Request,
  type Side,
  TOP,
  where,
} from './side.ts';

export interface Listing {
  entries: (Entry & { path: string })[];
  problems: string[];
  skipped: string[];
}

/** Windows has no execute bit, and calls everything writable by all. */
function modeOf(path: string, stats: Stats): number {
  if (process.platform !== 'win32') return stats.mode & 0o777;
  return !stats.isFile() || /^(#!|\x7fELF)/.test(readStart(path, 4).toString('latin1')) ? 0o755 : 0o644;
}

function expand({ path: typed, name }: Request['sources'][number], side: Side): Request['sources'] {
  const path = side.locate(typed);
  try {
    if (/[*?]/.test(name) && !existsSync(path)) {
      const names = readdirSync(dirname(path)).filter((each) => fitsName(name, each));
      if (names.length > 0)
        return names.toSorted().map((each) => ({ path: dirname(path) + sep + each, name: each }));
    }
    const stats = statSync(path);
    if (stats.isFile() || stats.isDirectory()) return [{ path, name }];
  } catch (error) {
    throw new MossError(Exit.failed, cannot(side, 'read', path, error));
  }
  throw new MossError(Exit.failed, `${path} ${where(side)} is a device, socket or pipe, not a file.`);
}

export async function listSources({ sources }: Request, side: Side, signal: AbortSignal): Promise<Listing> {
  const { entries, problems, skipped }: Listing = { entries: [], problems: [], skipped: [] };

  async function add(path: string, name: string, parent: number): Promise<void> {
    await breathe(signal);
    if (entries.length === MOST_ENTRIES) {
      throw new MossError(Exit.usage, `One copy takes up to ${MOST_ENTRIES} files and folders.`, {
        next: 'Copy the folders one by one.',
      });
    }
    try {
      const stats = parent === TOP ? statSync(path) : lstatSync(path);
      const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'link';
      if (kind === 'link' && !stats.isSymbolicLink()) return void skipped.push(path);
      const target = kind === 'link' ? readlinkSync(path).replaceAll(sep, '/') : '';
      const inside = kind === 'folder' ? readdirSync(path, 'buffer') : [];
      const [size, mode] = [kind === 'file' ? stats.size : 0, modeOf(path, stats)];
      const [modifiedAt, glimpse] = [stats.mtimeMs, glimpseOf(path, size)];
      const index = entries.push({ path, kind, parent, name, mode, size, modifiedAt, target, glimpse }) - 1;
      for (const bytes of inside.toSorted((a, b) => a.compare(b))) {
        const each = bytes.toString();
        // Not join(), which would resolve `link/..` by its spelling.
        const child = path.endsWith(sep) ? path + each : path + sep + each;
        if (!isUtf8(bytes)) problems.push(`Cannot copy ${child} ${where(side)}: its name is not UTF-8.`);
        else if (!DRAFT.test(each)) await add(child, each, index);
      }
    } catch (error) {
      problems.push(cannot(side, 'read', path, error));
    }
  }

  for (const { path, name } of sources.flatMap((source) => expand(source, side))) await add(path, name, TOP);
  if (entries.length === 0 && problems.length > 0) throw new MossError(Exit.failed, problems.join('\n'));
  return { entries, problems, skipped };
}
