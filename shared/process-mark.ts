// Marks a command, so that all it starts can be found later. A daemon may leave its session, clear its environment and
// close its files, but it keeps its limits. Linux has not enforced the one on file locks since 2.4.

/** From a hash or a UUID. It is small enough to be a limit on a 32-bit machine. */
export const markFrom = (hex: string): string =>
  String(2 ** 30 + (Number.parseInt(hex.slice(0, 8), 16) >>> 2));

/** Shell code, on one line. dash calls the limit -w, and the others -x. */
export const markingCode = (mark: string): string =>
  process.platform === 'linux' ? `{ ulimit -S -x ${mark} || ulimit -S -w ${mark}; } 2> /dev/null; ` : '';

/** Matches a marked process's /proc/PID/limits, in JavaScript and in grep. */
export const markPattern = (mark: string): string => `Max file locks  *${mark} `;
