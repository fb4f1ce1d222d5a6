// Marks a command so that all it starts can be found later. A daemon may leave its session, clear its
// environment and close its files, but it keeps its limits. Linux has not enforced the one on file locks since 2.4.
import { createHash } from 'node:crypto';
import { readText } from '../proc.ts';

/** For a board whose shell cannot set that limit. */
export const OWNER_VARIABLE = 'MOSS_OWNER';

/** Small enough to be a limit on a 32-bit board. */
export const ownerMark = (owner: string): string =>
  String(2 ** 30 + (createHash('sha256').update(owner).digest().readUInt32BE() >>> 2));

/** Bash code, which stays on the command's first line. */
export const markingCode = (owner: string): string => `ulimit -S -x ${ownerMark(owner)} 2> /dev/null; `;

export function bearsMark(pid: number, marks: string[]): boolean {
  if (marks.length === 0) return false;
  const [, limit = ''] = /^Max file locks +(\d+)/m.exec(readText(`/proc/${pid}/limits`)) ?? [];
  const variables = readText(`/proc/${pid}/environ`).split('\0');
  return marks.some((mark) => mark === limit || variables.includes(`${OWNER_VARIABLE}=${mark}`));
}
