// One command on a board, joined to this process's standard streams.
import { fstatSync, statSync } from 'node:fs';
import { Exit } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import { type ExecInput, execCommand } from '../../app/device/exec.ts';
import type { JobEnd } from '../../device/jobs/jobs.ts';
import { survivorsOf } from '../../view/jobs.ts';
import { note, write } from '../print.ts';
import { deviceContext } from './link.ts';

/** As `timeout` and a shell give them. */
const TIMED_OUT = 124;
export const PIPE_CLOSED = 141;

/** One word is a shell command. Several are a program and its arguments, which arrive as they were typed. */
export function commandOf(words: string[]): string {
  if (words.length === 1) return words.join('');
  return words.map((word) => word.replace(/^(\w+=|~\/|~$)?(.*)$/s, quoteRest)).join(' ');
}

/** `NAME=value program` and a quoted `~/file` keep their meaning on the board. */
function quoteRest(_word: string, start: string | undefined, rest: string): string {
  return start !== undefined && rest === '' ? start : `${start ?? ''}${shellWord(rest)}`;
}

export function exitCodeOf(end: JobEnd): number {
  if (end.kind === 'EXITED') return end.exitCode ?? Exit.unproven;
  note(`moss: ${end.reason}`, 'red');
  if (end.kind === 'TIMED_OUT') return TIMED_OUT;
  if (end.kind === 'START_FAILED') return Exit.usage;
  return end.kind === 'STOPPED' ? Exit.interrupted : Exit.device;
}

/** Scripts and CI jobs often give the null device, which is not worth the calls that would feed it. */
export function hasInput(): boolean {
  const input = fstatSync(0);
  if (process.platform !== 'win32' && input.isCharacterDevice() && input.rdev === statSync('/dev/null').rdev)
    return false;
  return !process.stdin.isTTY;
}

export async function runInForeground(command: ExecInput, flags: { stdin: boolean }): Promise<number> {
  const context = deviceContext();
  const unread = new AbortController();
  let isWhole = true;
  const input = flags.stdin && hasInput() ? process.stdin : undefined;
  try {
    const end = await execCommand(
      { ...command, input },
      {
        ...context,
        signal: AbortSignal.any([context.signal, unread.signal]),
        async onOutput(data, stream) {
          if (!(await write(process[stream], data))) unread.abort();
        },
        onLoss(bytes) {
          isWhole = false;
          note(`moss: ${bytes} bytes of output were lost here while the link was down.`, 'red');
        },
      },
    );
    const survivors = survivorsOf(end);
    if (survivors) note(survivors, 'yellow');
    return exitCodeOf(end) || (isWhole ? Exit.ok : Exit.unproven);
  } catch (error) {
    if (unread.signal.aborted) return PIPE_CLOSED;
    throw error;
  } finally {
    input?.destroy();
  }
}
