// Runner configuration that comes and goes during an acceptance, such as a conftest.py that deletes itself once it has
// been read, or a test script swapped in package.json. No look before or after finds it, so the folders in which it
// would count are watched meanwhile.
import { type FSWatcher, readFileSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { decodeText } from '../../../shared/text.ts';
import { entryAt } from './entry.ts';
import { globMatcher } from './globs.ts';
import { type Breach, isBuildsOwn, isClosedBy } from './inspect.ts';
import { stillHolds } from './part.ts';
import { foldersAbove } from './products.ts';
import type { SealedFile, Seals } from './seal.ts';

const WHY = 'runner configuration';
/** A text that stands this long is not half of a write. */
const SETTLE_MS = 10;
/** No runner looks for a name with two endings. Vite compiles to one, `vitest.config.ts.timestamp-1.mjs`, and removes it. */
const COMPILED_CONFIG = /\.(config|conf|setup|workspace)\.[^.]+\./;

export interface Visitors {
  /** Those so far. */
  list: () => Promise<Breach[]>;
  close: () => void;
}

function watchNames(folder: string, onPath: (path: string) => void): FSWatcher[] {
  try {
    const watcher = watch(folder, { persistent: false }, (_, name) => name && onPath(join(folder, name)));
    return [watcher.on('error', () => {})];
  } catch {
    // The folder is absent, or the system has no watch left. The looks before and after still hold.
    return [];
  }
}

function textOf(path: string): string {
  try {
    return entryAt(path)?.isFile() ? decodeText(readFileSync(path)) : '';
  } catch {
    return '';
  }
}

/** An acceptance may rewrite a shared file, as `npm install` does, so only the judging part's content counts. */
async function isSwapped({ path, part }: SealedFile): Promise<boolean> {
  const text = textOf(path);
  if (!part || text === '' || stillHolds(text, part.of, part.held)) return false;
  await setTimeout(SETTLE_MS);
  return textOf(path) === text;
}

export function watchVisitors(seals: Seals): Visitors {
  const { workspace } = seals;
  // Tests may well write and remove files of their own in a protected folder.
  const closed = seals.closed.filter(({ why }) => why === WHY);
  const own = seals.files.filter((file) => !file.of);
  const absent = new Set(
    own
      .filter(({ path, why, digest }) => why === WHY && digest === null && !entryAt(path))
      .map(({ path }) => path),
  );
  const folders = new Set([
    workspace,
    ...closed.map(({ root }) => root),
    ...[...absent].map((path) => dirname(path)),
    ...own.flatMap(({ path }) => foldersAbove(workspace, path)),
  ]);
  const seen = new Set<string>();
  const shared = new Map(own.filter(({ part }) => part).map((file) => [file.path, file]));
  const swaps: Promise<Breach[]>[] = [];
  function onPath(path: string): void {
    if (!COMPILED_CONFIG.test(basename(path))) seen.add(path);
    const file = shared.get(path);
    if (!file) return;
    const breach: Breach = { path, why: file.why, how: 'was rewritten during acceptance' };
    swaps.push(isSwapped(file).then((is) => (is ? [breach] : [])));
  }
  const watchers = [...folders].flatMap((folder) => watchNames(folder, onPath));
  return {
    async list() {
      // Between two turns of the event loop, the events that wait are read.
      await setImmediate();
      await setImmediate();
      const isClosed = closed.map(isClosedBy);
      const isReleased = globMatcher(workspace, seals.released);
      const gone = [...seen]
        .filter((path) => absent.has(path) || (isClosed.some((is) => is(path)) && !isBuildsOwn(path, seals)))
        .filter((path) => !isReleased(path) && !entryAt(path))
        .map((path): Breach => ({ path, why: WHY, how: 'was added and removed during acceptance' }));
      const all = [...(await Promise.all(swaps)).flat(), ...gone];
      return [...new Map(all.map((breach) => [breach.path, breach])).values()];
    },
    close() {
      for (const watcher of watchers) watcher.close();
    },
  };
}
