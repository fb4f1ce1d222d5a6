import { markingCode } from '../../../shared/process-mark.ts';

/** For a process of moss's own that must outlive the command that started this moss, if one did. */
export function unmarked(program: string, args: string[]): [string, string[]] {
  if (process.platform !== 'linux' || process.env.MOSS_SHELL_ID === undefined) return [program, args];
  return ['/bin/sh', ['-c', `${markingCode('unlimited')}exec "$0" "$@"`, program, ...args]];
}
