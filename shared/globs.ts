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

const LAST_NAME = /^(.*\/)((?:[^/{}()[\]\\]|\{[^/{}()[\]\\]*\})+)$/;
const BATCH = 2000;
const hasOddEnd = (path: string): boolean => path.endsWith('/') || path.includes('\\');
/** With no `.`, `..` or empty name in it, and no backslash, which Windows takes for a slash. */
const isOrdinary = (path: string): boolean => !/(^|\/)\.{0,2}(\/|$)|\\/.test(path);

/** Trying `**` at each letter of a path is slow, so a path's last name or its folder answers where it can. */
function quickMatcher(glob: string, options: picomatch.PicomatchOptions): Matcher {
  const whole = picomatch(glob, options);
  const [, above, last] =
    (glob.startsWith('**/') && !options.ignore && options.dot && LAST_NAME.exec(glob)) || [];
  if (above === undefined || last === undefined || last.startsWith('!')) return (path) => whole(path);
  if (last === '**' && above !== '**/') {
    const isFolder = quickMatcher(above.slice(0, -1), options);
    let [folder, isInside] = ['', false];
    return (path) => {
      const parent = path.slice(0, path.lastIndexOf('/') + 1);
      if (parent !== folder) [folder, isInside] = [parent, whole(`${parent}x`)];
      return (isInside || isFolder(path) || hasOddEnd(path)) && whole(path);
    };
  }
  if (last.includes('**')) return (path) => whole(path);
  const name = picomatch.makeRe(last, options);
  return (path) =>
    name.test(path.slice(path.lastIndexOf('/') + 1))
      ? (above === '**/' && isOrdinary(path)) || whole(path)
      : hasOddEnd(path) && whole(path);
}

function anyOf(globs: string[], options: picomatch.PicomatchOptions): Matcher {
  const matchers = globs.map((glob) => quickMatcher(glob, options));
  return (path) => matchers.some((matches) => matches(path));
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
