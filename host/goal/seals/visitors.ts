// Runner configuration that comes and goes during an acceptance, such as a conftest.py that deletes itself once it has
// been read. No look before or after finds it, so the folders in which it would count are watched meanwhile.
import { type FSWatcher, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { entryAt } from './entry.ts';
import { globMatcher } from './globs.ts';
import { type Breach, isBuildsOwn, isClosedBy } from './inspect.ts';
import { foldersAbove } from './products.ts';
import type { Seals } from './seal.ts';

const WHY = 'runner configuration';

export interface Visitors {
  /** Those so far that are gone again. */
  list: () => Promise<Breach[]>;
  close: () => void;
}

function watchNames(folder: string, names: Set<string>): FSWatcher[] {
  try {
    const watcher = watch(folder, { persistent: false }, (_, name) => name && names.add(join(folder, name)));
    return [watcher.on('error', () => {})];
  } catch {
    // The folder is absent, or the system has no watch left. The looks before and after still hold.
    return [];
  }
}

export function watchVisitors(seals: Seals): Visitors {
  const { workspace } = seals;
  // Tests may well write and remove files of their own in a protected folder.
  const closed = seals.closed.filter(({ why }) => why === WHY);
  const own = seals.files.filter((file) => !file.of);
  const absent = new Set(
    own.filter(({ path, why, digest }) => why === WHY && digest === null && !entryAt(path)).map(({ path }) => path),
  );
  const folders = new Set([
    ...closed.map(({ root }) => root),
    ...[...absent].map((path) => dirname(path)),
    ...own.flatMap(({ path }) => foldersAbove(workspace, path)),
  ]);
  const seen = new Set<string>();
  const watchers = [...folders].flatMap((folder) => watchNames(folder, seen));
  return {
    async list() {
      // Between two turns of the event loop, the events that wait are read.
      await setImmediate();
      await setImmediate();
      const isClosed = closed.map(isClosedBy);
      const isReleased = globMatcher(workspace, seals.released);
      return [...seen]
        .filter((path) => absent.has(path) || (isClosed.some((is) => is(path)) && !isBuildsOwn(path, seals)))
        .filter((path) => !isReleased(path) && !entryAt(path))
        .map((path) => ({ path, why: WHY, how: 'was added and removed during acceptance' }));
    },
    close() {
      for (const watcher of watchers) watcher.close();
    },
  };
}
