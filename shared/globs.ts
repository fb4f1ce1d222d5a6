// Globs become regular expressions that backtrack: `*a*a*a*a*a*a*a*a*b` never ends on a long name.
import { type Dirent, readdir } from 'node:fs';
import picomatch from 'picomatch';
import { withinTime } from './time-limit.ts';

/** With no more wildcards and braces than this, and no group, even the worst name is over in a moment. */
const FEW_CHOICES = 4;

const isPlain = (glob: string): boolean =>
  !/[(+]/.test(glob) && (glob.match(/\*+|\{/g) ?? []).length <= FEW_CHOICES;

const named = (globs: string[]): string => `The glob ${globs.join(', ').slice(0, 200)}`;

type Matcher = (path: string) => boolean;

/** What cannot match a slash: a letter or a wildcard, a short list such as `[._-]`, and braces of those, two deep. */
const IN_NAME = String.raw`[^/{}()[\]\\]|\[[\w.]+-?\]`;
const LAST_NAME = new RegExp(String.raw`^(.*/)((?:${IN_NAME}|\{(?:${IN_NAME}|\{(?:${IN_NAME})*\})*\})+)$`);
const BATCH = 5000;
const ODD_NAME = /^\.{0,2}$|\\/;
/** With no `.`, `..` or empty name in it, and no backslash, which Windows takes for a slash. */
const isOrdinary = (path: string): boolean => !/(^|\/)\.{0,2}(\/|$)|\\/.test(path);

/** Trying `**` at each letter of a path is slow, so a path's last name or its folder answers where it can. */
interface Shortcut {
  whole: Matcher;
  /** What the last name must match. */
  name?: RegExp;
  /** The name alone decides. */
  isAnywhere?: boolean;
  /** All that lies in a folder that matches does so too, whatever its name. */
  takesContents?: boolean;
}

function shortcutFor(glob: string, options: picomatch.PicomatchOptions): Shortcut {
  const matches = picomatch(glob, options);
  const whole: Matcher = (path) => matches(path);
  const [, above, last] =
    (glob.startsWith('**/') && !options.ignore && options.dot && LAST_NAME.exec(glob)) || [];
  if (above === undefined || last === undefined || last.startsWith('!')) return { whole };
  if (last === '**' && above !== '**/')
    return { whole, name: shortcutFor(above.slice(0, -1), options).name, takesContents: true };
  return last.includes('**')
    ? { whole }
    : { whole, name: picomatch.makeRe(last, options), isAnywhere: above === '**/' };
}

/** Given a folder's path, empty or closing with `/`, it answers for the names in it. */
function anyName(globs: string[], options: picomatch.PicomatchOptions): (folder: string) => Matcher {
  const all = globs.map((glob) => shortcutFor(glob, options));
  const sources = [ODD_NAME, ...all.flatMap(({ name }) => name ?? [])].map(({ source }) => source);
  // Most names match nothing, and one pattern says so sooner than many.
  const mayMatch = new RegExp(sources.join('|'), options.nocase ? 'i' : '');
  return (folder) => {
    const slowly = (some: Shortcut[], name: string): boolean =>
      some.some(({ whole }) => whole(folder + name));
    if (!isOrdinary(`${folder}x`)) return (name) => slowly(all, name);
    const open = all.filter(
      ({ whole, name, takesContents }) => !name || (takesContents && whole(`${folder}x`)),
    );
    function matches(name: string): boolean {
      if (ODD_NAME.test(name)) return slowly(all, name);
      return all.some((one) => one.name?.test(name) && (one.isAnywhere || one.whole(folder + name)));
    }
    return (name) => (mayMatch.test(name) && matches(name)) || (open.length > 0 && slowly(open, name));
  };
}

function anyOf(globs: string[], options: picomatch.PicomatchOptions): Matcher {
  const inFolder = anyName(globs, options);
  let last: { folder: string; matches: Matcher } | undefined;
  return (path) => {
    const start = path.lastIndexOf('/') + 1;
    const folder = path.slice(0, start);
    if (last?.folder !== folder) last = { folder, matches: inFolder(folder) };
    return last.matches(path.slice(start));
  };
}

/** As picomatch, but a match that takes too long throws. For many paths, `filterFor` is far quicker. */
export function matcherFor(globs: string[], options: picomatch.PicomatchOptions): Matcher {
  if (globs.every(isPlain)) return anyOf(globs, options);
  const matches = withinTime(named(globs), () => anyOf(globs, options));
  return (path) => withinTime(named(globs), () => matches(path));
}

/** The paths that match. The time limit is set for thousands at once, since setting it takes longer than a match. */
export function filterFor(
  globs: string[],
  options: picomatch.PicomatchOptions,
): (paths: string[]) => string[] {
  const matches = withinTime(named(globs), () => anyOf(globs, options));
  return (paths) =>
    Array.from({ length: Math.ceil(paths.length / BATCH) }, (_, index) =>
      withinTime(named(globs), () => paths.slice(index * BATCH, (index + 1) * BATCH).filter(matches)),
    ).flat();
}

/** Names by their folder's path, which is empty or closes with `/`. */
export type Listing = [folder: string, names: string[]][];

/** As `filterFor`, with no need to put each path together and take it apart again. */
export function narrow(listing: Listing, globs: string[], options: picomatch.PicomatchOptions): Listing {
  const inFolder = withinTime(named(globs), () => anyName(globs, options));
  const batches: Listing[] = [];
  let room = 0;
  for (const [folder, names] of listing) {
    for (let start = 0; start < names.length; start += BATCH) {
      if (room <= 0) {
        batches.push([]);
        room = BATCH;
      }
      const some = names.slice(start, start + BATCH);
      batches.at(-1)?.push([folder, some]);
      room -= some.length;
    }
  }
  return batches
    .flatMap((batch) =>
      withinTime(named(globs), (): Listing =>
        batch.map(([folder, names]) => [folder, names.filter(inFolder(folder))]),
      ),
    )
    .filter(([, names]) => names.length > 0);
}

type Listed = (error: NodeJS.ErrnoException | null, entries: Dirent[]) => void;

/**
 * Runs fast-glob, which must be given `fs`. It matches a folder's names in the callback of its
 * `readdir`, so that is where the time is limited.
 */
export async function walkFor<T>(globs: string[], walk: (fs: object) => Promise<T>): Promise<T> {
  const { default: fastGlob } = await import('fast-glob');
  // Braces multiply: thirty pairs are a billion globs.
  withinTime(named(globs), () =>
    fastGlob.generateTasks(globs).flatMap(({ patterns }) => patterns.map((one) => picomatch.makeRe(one))),
  );
  return new Promise((resolve, reject) => {
    let hasFailed = false;
    function list(folder: string, options: { withFileTypes: true }, listed: Listed): void {
      readdir(folder, options, (error, entries) => {
        try {
          if (!hasFailed) withinTime(named(globs), () => listed(error, entries));
        } catch (failure) {
          hasFailed = true;
          reject(failure);
        }
      });
    }
    walk({ readdir: list }).then(resolve, reject);
  });
}
