import { posix } from 'node:path';
import { isInside } from '../../shared/paths.ts';
import { comparable } from './windows-paths.ts';

/** As `isInside`, with all of Windows' spellings of one path taken as the same. */
export function isWithin(path: string, folder: string): boolean {
  return isInside(comparable(path), comparable(folder), posix);
}

/** Whether `text` fits a pattern in which `*` is any run of characters. Takes no backtracking. */
export function fitsWildcards(text: string, pattern: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** As in a shell, a leading wildcard passes over hidden names. */
function mayName(written: string, name: string): boolean {
  const pattern = written.replaceAll(/\$\{[^}]*\}|\$\(.*\)|\$\w+|\[[^\]]*\]|\{[^}]*\}|\?/g, '*');
  if (name === '*') return true;
  return name.startsWith('.') && pattern.startsWith('*') ? false : fitsWildcards(name, pattern);
}

const segmentsOf = (path: string): string[] => comparable(path).split('/').filter(Boolean);

/** How many levels a path from a command, globs and all, may lie below `folder`; undefined if it cannot. */
function depthBelow(written: string, folder: string): number | undefined {
  const [path, names] = [segmentsOf(written), segmentsOf(folder)];
  const fits =
    written.startsWith('/') &&
    path.slice(0, names.length).every((part, at) => mayName(part, names[at] ?? ''));
  return fits ? path.length - names.length : undefined;
}

/** The three below take a path from a command. In the other path, `*` is any one name. */
export function mayBeWithin(written: string, folder: string): boolean {
  return (depthBelow(written, folder) ?? -1) >= 0;
}

export function mayBe(written: string, path: string): boolean {
  return depthBelow(written, path) === 0;
}

export function mayHold(written: string, path: string): boolean {
  return (depthBelow(written, path) ?? 1) <= 0;
}
