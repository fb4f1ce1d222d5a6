// The small JSON files that say what a folder or an app holds.
import { existsSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { Exit, hasCode, MossError } from '../../shared/error.ts';
import { USUAL_MODE, writeWholeAsync } from '../../shared/write.ts';

const VERSION = 1;
/** Larger strings go where the garbage collector is slow to take them back. */
const PAGE_BYTES = 64 * 1024;

/** Nothing if the file is missing. Only the agent writes these, so the version vouches for the shape. */
export function readStored<Value>(file: string, newest = VERSION): Value | undefined {
  let stored: (Value & { version?: unknown }) | null = null;
  try {
    stored = JSON.parse(readFileSync(file, 'utf8'));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (stored?.version === VERSION || stored?.version === newest) return stored;
  if (typeof stored?.version === 'number' && stored.version > newest) {
    throw new MossError(Exit.config, `${file} on the board was written by a newer moss.`, {
      next: 'Upgrade moss on this machine.',
    });
  }
  throw damagedFile(file);
}

function damagedFile(file: string): MossError {
  return new MossError(Exit.device, `${file} on the board is damaged.`, {
    next: 'Remove the folder that holds it, and try again.',
  });
}

/**
 * The items of a file that holds one list, a page at a time. `seam` is how two items meet, such as `},{"path":`.
 * It must hold a quote and what follows, so that no string can look like it.
 */
export function* readList<Item>(file: string, key: string, seam: string): Generator<Item> {
  const head = `{"version":${VERSION},"${key}":[`;
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
  if (bytes.toString('utf8', 0, head.length) !== head || bytes.subarray(-2).toString() !== ']}')
    return yield* readStored<Record<string, Item[]>>(file)?.[key] ?? [];
  for (let at = head.length; at < bytes.length - 2;) {
    const end = bytes.indexOf(seam, at + PAGE_BYTES) + 1 || bytes.length - 2;
    let items: Item[];
    try {
      items = JSON.parse(`[${bytes.toString('utf8', at, end)}]`);
    } catch {
      throw damagedFile(file);
    }
    yield* items;
    at = end + 1;
  }
}

/** Boards lose power without warning: what must outlast that is flushed. */
export async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Whole or not at all. The caller holds the lock of the folder. */
export async function writeStored(file: string, value: object): Promise<void> {
  const text = JSON.stringify({ version: VERSION, ...value });
  await writeWholeAsync(file, text, { mode: USUAL_MODE, flush: true, draft: `${file}.new` });
}

/** As `writeStored`, for a value that has a long list under `key`. */
export async function writeList(
  file: string,
  rest: object,
  key: string,
  items: Iterable<unknown>,
): Promise<void> {
  function* pages(): Generator<string> {
    let [page, comma] = [JSON.stringify({ version: VERSION, ...rest, [key]: [] }).slice(0, -']}'.length), ''];
    for (const item of items) {
      page += comma + JSON.stringify(item);
      comma = ',';
      if (page.length < PAGE_BYTES) continue;
      yield page;
      page = '';
    }
    yield `${page}]}`;
  }
  await writeWholeAsync(file, pages(), { mode: USUAL_MODE, flush: true, draft: `${file}.new` });
}
