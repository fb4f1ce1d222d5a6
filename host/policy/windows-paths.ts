// Policy spells every path with forward slashes. A Windows drive is then the first folder: C:\Users is /C:/Users.
// The spelling tells which system a path is of, so that all of this is pure.
import { posix } from 'node:path';

/** Shares, such as \\server\share, are on this drive. */
const NETWORK = '/UNC:';

export function isOnWindows(path: string): boolean {
  return /^(\/?[a-z]:|\/unc:)([\\/]|$)|^\\\\/i.test(path);
}

export function posixPath(path: string): string {
  if (!isOnWindows(path)) return path;
  return path
    .replaceAll('\\', '/')
    .replace(/^\/\/[?.]\/(?=[a-z]:)|^\/\/\?(?=\/)(\/UNC)?/i, (_all, share?: string) => (share ? '/' : ''))
    .replace(/^\/\/(?:localhost|127\.0\.0\.1)\/([a-z])\$/i, '$1:')
    .replace(/^\/\/\.\//, '/dev/')
    .replace(/^\/\//, `${NETWORK}/`)
    .replace(/^\/?([a-z]):/i, (_all, drive: string) => `/${drive.toUpperCase()}:`);
}

/** As the system wants it, and as people write it. */
export function nativePath(path: string): string {
  if (!isOnWindows(path)) return path;
  return posixPath(path)
    .replace(NETWORK, '/')
    .replace(/^\/([A-Z]:)\/?/, '$1/')
    .replaceAll('/', '\\');
}

/** The form in which two names of one file are equal. */
export function comparable(path: string): string {
  return isOnWindows(path) ? posixPath(path).toLowerCase() : path;
}

export function driveOf(folder: string): string {
  return posixPath(folder).split('/', 2).join('/');
}

/** A path in a command, as Windows opens it from the folder `cwd`. */
export function locateOnWindows(written: string, cwd: string): string {
  if (/^nul:?$/i.test(written)) return '/dev/null';
  if (written.startsWith('/dev/')) return written;
  const path = posixPath(
    // Git Bash and WSL have their own names for a drive, and C:a is a in that drive's current folder.
    written
      .replace(/^\/(?:mnt\/)?([a-z])(?=\/)/, '$1:')
      .replace(/^([a-z]:)(?![\\/])/i, (drive) =>
        driveOf(cwd) === `/${drive.toUpperCase()}` ? './' : `${drive}/`,
      ),
  ).replaceAll('\\', '/');
  const isFromRoot = path.startsWith('/') && !isOnWindows(path) && !path.startsWith('/dev/');
  const whole = path.startsWith('/') ? `${isFromRoot ? driveOf(cwd) : ''}${path}` : `${cwd}/${path}`;
  if (!isOnWindows(whole)) return whole;
  // `..` stops at the drive. Windows drops the dots and spaces that end a name, and the name of its main stream.
  const below = posix.resolve(whole.slice(driveOf(whole).length) || '/');
  return driveOf(whole) + below.replaceAll(/(::\$DATA|(?<![. ])[. ]+)(?=\/|$)/gi, '').replace(/\/$/, '');
}
