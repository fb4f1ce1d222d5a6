// Keeps the check folders that were used last. CI gives each run a workspace, and so a folder, of its own.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { takeLock } from '../lock.ts';
import { namesIn } from '../proc.ts';
import { readStored, writeStored } from './stored.ts';
import { look, remove } from './tree.ts';

const KEPT_FOLDERS = 20;

/** A list and no dates, because a board's clock may step by decades. */
interface Order {
  newestFirst: string[];
}

function orderIn(file: string): string[] {
  try {
    return readStored<Order>(file)?.newestFirst ?? [];
  } catch {
    // Losing the order costs a rebuild at worst, which is no reason to refuse a check.
    return [];
  }
}

/** Notes that `key` is about to be used, and removes the folders that this pushes out. */
export async function makeWayFor(key: string, checks: string, signal: AbortSignal): Promise<void> {
  const file = join(checks, '.order.json');
  const release = await takeLock(`prune ${checks}`, { signal });
  try {
    const order = orderIn(file);
    if (order[0] === key) return;
    const others = [...order, ...namesIn(checks)].filter((name) => look(join(checks, name))?.isDirectory());
    const newestFirst = [...new Set([key, ...others])];
    for (const name of newestFirst.splice(KEPT_FOLDERS)) {
      const home = join(checks, name);
      const releaseFolder = await takeLock(`deploy ${home}`, { signal });
      // Its record goes first, so that what a crash leaves of it is never taken for a whole build.
      await remove(join(home, 'folder.json'))
        .then(() => remove(home))
        .finally(releaseFolder);
    }
    mkdirSync(join(checks, key), { recursive: true });
    await writeStored(file, { newestFirst } satisfies Order);
  } finally {
    release();
  }
}
