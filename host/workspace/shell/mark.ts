// Marks a command's processes on Linux by their limit on file locks, which the kernel does not enforce. A daemon may
// leave its session and clear its environment, but it keeps its limits.

const IS_LINUX = process.platform === 'linux';

/** Small enough to be a limit on a 32-bit machine. */
export const limitFor = (uuid: string): number => 2 ** 30 + (Number.parseInt(uuid.slice(0, 8), 16) >>> 2);

/** For /bin/sh. dash calls the limit -w, and the others -x. */
const setting = (value: string): string =>
  IS_LINUX ? `{ ulimit -S -x ${value} || ulimit -S -w ${value}; } 2> /dev/null;` : '';

export const markingCode = (limit: number): string => setting(String(limit));

/** Matches a marked process's /proc/PID/limits, in JavaScript and in grep. */
export const limitPattern = (limit: number): string => `Max file locks  *${limit} `;

/** For a process of moss's own that must outlive the command that started this moss, if one did. */
export function unmarked(program: string, args: string[]): [string, string[]] {
  if (!IS_LINUX || process.env.MOSS_SHELL_ID === undefined) return [program, args];
  return ['/bin/sh', ['-c', `${setting('unlimited')} exec "$0" "$@"`, program, ...args]];
}
