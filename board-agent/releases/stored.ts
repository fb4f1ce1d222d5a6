// The small JSON files that say what a folder or an app holds.
import { readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { Exit, hasCode, MossError } from '../../shared/error.ts';
import { USUAL_MODE, writeWholeAsync } from '../../shared/write.ts';

const VERSION = 1;

/** Nothing if the file is missing. Only the agent writes these, so the version vouches for the shape. */
export function readStored<Value>(file: string): Value | undefined {
  let stored: (Value & { version?: unknown }) | null = null;
  try {
    stored = JSON.parse(readFileSync(file, 'utf8'));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (stored?.version === VERSION) return stored;
  if (typeof stored?.version === 'number' && stored.version > VERSION) {
    throw new MossError(Exit.config, `${file} on the board was written by a newer moss.`, {
      next: 'Upgrade moss on this machine.',
    });
  }
  throw new MossError(Exit.device, `${file} on the board is damaged.`, {
    next: 'Remove the folder that holds it, and try again.',
  });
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
