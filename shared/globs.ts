// Globs become regular expressions that backtrack: `*a*a*a*a*a*a*a*a*b` never ends on a long name.
import { type Dirent, readdir } from 'node:fs';
import picomatch from 'picomatch';
import { withinTime } from './time-limit.ts';

/** With no more wildcards and braces than this, and no group, even the worst name is over in a moment. */
const FEW_CHOICES = 4;

const isPlain = (glob: string): boolean =>
  !/[(+]/.test(glob) && (glob.match(/\*+|\{/g) ?? []).length <= FEW_CHOICES;

const named = (globs: string[]): string => `The glob ${globs.join(', ').slice(0, 200)}`;

/** As picomatch, but a match that takes too long throws. */
export function matcherFor(globs: string[], options: picomatch.PicomatchOptions): (path: string) => boolean {
  if (globs.every(isPlain)) {
    const matches = picomatch(globs, options);
    return (path) => matches(path);
  }
  const matches = withinTime(named(globs), () => picomatch(globs, options));
  return (path) => withinTime(named(globs), () => matches(path));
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
