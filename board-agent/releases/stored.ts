// The small JSON files that say what a folder or an app holds.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { Exit, hasCode, MossError } from '../../shared/error.ts';
import { piecesOf } from '../../shared/hashing.ts';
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

function jsonIn<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `seam` is how two items meet, such as `},{"path":`. It has one comma. */
function* itemsIn<Item>(file: string, start: number, seam: string): Generator<Item> {
  let [rest, toSkip] = [Buffer.alloc(0), start];
  for (const piece of piecesOf(file)) {
    rest = Buffer.concat([rest, piece.subarray(toSkip)]);
    toSkip = Math.max(0, toSkip - piece.length);
    for (let found = rest.indexOf(seam, PAGE_BYTES); found >= 0;) {
      const end = found + seam.indexOf(',');
      // A name may look like the seam, and the text up to it is then no JSON.
      const page = jsonIn<Item[]>(`[${rest.toString('utf8', 0, end)}]`);
      if (!page) break;
      yield* page;
      rest = rest.subarray(end + 1);
      found = rest.indexOf(seam, PAGE_BYTES);
    }
  }
  const last = jsonIn<{ items: Item[] }>(`{"items":[${rest.toString()}`);
  if (!last) throw damagedFile(file);
  yield* last.items;
}

/** As `readStored`, for what `writeList` wrote. The items are read a page at a time, as they are asked for. */
export function readList<Rest extends object, Item>(
  file: string,
  key: string,
  seam: string,
): { rest?: Rest; items: Iterable<Item> } {
  const [head = Buffer.alloc(0)] = existsSync(file) ? piecesOf(file) : [];
  const start = head.indexOf(`"${key}":[`) + `"${key}":[`.length;
  const rest = jsonIn<Rest & { version?: unknown; isPaged?: unknown }>(
    `${head.toString('utf8', 0, start)}]}`,
  );
  if (rest?.version === VERSION && rest.isPaged === true) return { rest, items: itemsIn(file, start, seam) };
  const whole = readStored<Rest & Record<string, Item[]>>(file);
  return { rest: whole, items: whole?.[key] ?? [] };
}

/** Boards lose power without warning: what must outlast that is flushed. */
export async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Each flush waits for the card. Beyond this many, one of the whole file system is quicker. */
export const MOST_FLUSHED_SINGLY = 500;

/** Flushes all that waits on this folder's file system. False if that cannot be done, or was not. */
export function flushAll(folder: string): Promise<boolean> {
  if (process.platform !== 'linux') return Promise.resolve(false);
  return new Promise((resolve) => execFile('sync', ['-f', folder], (error) => resolve(!error)));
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
  // The list must come last.
  const withoutKey = Object.fromEntries(Object.entries(rest).filter(([name]) => name !== key));
  function* pages(): Generator<string> {
    let [page, comma] = [
      JSON.stringify({ version: VERSION, isPaged: true, ...withoutKey, [key]: [] }).slice(0, -']}'.length),
      '',
    ];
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
