// The mark on all that one owner, such as a goal or a service, has started.
import { createHash } from 'node:crypto';
import { markFrom, markPattern } from '../../shared/process-mark.ts';
import { readText } from '../proc.ts';

/** For a board whose shell cannot set the mark. */
export const OWNER_VARIABLE = 'MOSS_OWNER';

export const ownerMark = (owner: string): string =>
  markFrom(createHash('sha256').update(owner).digest('hex'));

export function bearsMark(pid: number, marks: string[]): boolean {
  if (marks.length === 0) return false;
  const limits = readText(`/proc/${pid}/limits`);
  const variables = readText(`/proc/${pid}/environ`).split('\0');
  return marks.some(
    (mark) => new RegExp(markPattern(mark)).test(limits) || variables.includes(`${OWNER_VARIABLE}=${mark}`),
  );
}
