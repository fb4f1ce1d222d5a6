// The shell functions that a strict script calls, and the channel on which they tell moss of a failure.
// They are POSIX, since a board may have only dash or busybox.
import type { ChildProcess, StdioOptions } from 'node:child_process';
import { Readable } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { maskSecrets } from '../secrets.ts';

/** A script cannot end itself while it waits for a command, so a part that fails writes `STATUS LINE` here. */
const CHANNEL = 7;
/** After a failure, for `tee` or `tail` to pass on the error message. */
const LAST_WORDS_MS = 500;
const SHOWN_CHARACTERS = 120;

/** Line 0 means that something further out decides what the status means. */
const FUNCTIONS = {
  moss_tell: `[ "$2" = 0 ] || { echo "$1 $2" >&${CHANNEL}; } 2>/dev/null || :`,
  moss_line: '[ "$1" = 0 ] || { moss_tell "$1" "$2"; exit "$1"; }',
  // Remembers a failure in the variable $2, and leaves `$?` as it was.
  moss_note: '[ "$1" = 0 ] || eval "$2=$1"; return "$1"',
  // Pardons one status: $2, or else a search's "no match".
  moss_none: '[ "$1" = "${2:-1}" ] || return "$1"',
  // A search gives 1 for "no match", and 2 when it could not look.
  moss_search: '[ "$1" != 2 ] || moss_tell 2 "$2"; return "$1"',
  // Reads `STATUS LINE [early]` from each stage as it ends. `early`: its reader may leave before it does.
  // SIGPIPE gives 141. Python and Node turn it into 1 or 120, which is believed only after a `cut`.
  moss_pipe: `
    moss_worst=0; moss_cut=;
    while IFS=' ' read -r moss_status moss_at moss_early; do
      case $moss_status,$moss_early,$moss_cut in
        cut,*) moss_cut=yes;;
        0,* | 141,early,* | 1,early,yes | 120,early,yes) ;;
        *) moss_tell "$moss_status" "$moss_at"; [ "$moss_worst" != 0 ] || moss_worst=$moss_status;;
      esac;
    done;
    return "$moss_worst"`,
  // Lets the writer run to its end, so that its own status counts.
  moss_drain: '[ "$1" != 0 ] || command -p cat >/dev/null',
  // A writer that has more to say gets a second to end by itself.
  moss_leave: '[ -z "$(command -p od -N1 -An)" ] || { command -p sleep 1; echo cut; }',
  // Stands between the script and a background job, so it passes on the script's `kill`.
  moss_job: `
    moss_pid=$!; moss_at=$1;
    trap 'moss_at=0; kill "$moss_pid" 2>/dev/null || :' TERM;
    wait "$moss_pid" && :; moss_status=$?;
    [ "$moss_at" != 0 ] || { wait "$moss_pid" && :; moss_status=$?; };
    moss_line "$moss_status" "$moss_at"`,
};

/** On one line, so that the shell's own messages keep their line numbers. */
export function definitionsFor(script: string): string {
  if (!script.includes('moss_')) return '';
  return Object.entries(FUNCTIONS)
    .filter(([name]) => script.includes(name) || /tell|line/.test(name))
    .map(([name, body]) => `${name}() { ${body.trim().replaceAll(/\n\s*/g, ' ')}; }; `)
    .join('');
}

export interface LineFailure {
  exitCode: number;
  /** Such as: Line 2 failed: make | tee log */
  failedLine: string;
}

export function lineFailure(command: string, line: number, exitCode: number): LineFailure {
  const text = maskSecrets(command.split('\n')[line - 1] ?? '').trim();
  const shown = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  return { exitCode, failedLine: `Line ${line} failed: \`${shown}\`.` };
}

type Stdio = Exclude<StdioOptions, string>;

export function withChannel(stdio: Stdio): Stdio {
  return [...stdio, ...Array.from({ length: CHANNEL - stdio.length }, () => 'ignore' as const), 'pipe'];
}

export interface StrictWatch<T> {
  /** The first failure of any part, or else the script's own end. */
  ended: Promise<T | LineFailure>;
  /** Call before stopping what is left of the script. */
  close(): Promise<void>;
}

/** For a process that was started `withChannel`. `command` is the text as the user wrote it. */
export function watchStrict<T>(child: ChildProcess, command: string, exited: Promise<T>): StrictWatch<T> {
  const channel = child.stdio.at(CHANNEL);
  let hasFailed = false;
  const failed = new Promise<LineFailure>((resolve) => {
    if (!(channel instanceof Readable)) return;
    channel.on('error', () => {});
    channel.on('data', (data: Buffer) => {
      const [, status, line] = /^([1-9]\d*) (\d+)\n/.exec(data.toString()) ?? [];
      if (status === undefined) return;
      hasFailed = true;
      resolve(lineFailure(command, Number(line), Number(status)));
    });
  });
  return {
    // A failure is written before the exit, but may be read only in the next whole turn of the event loop.
    ended: Promise.race([failed, exited.then((status) => setImmediate(status)).then(setImmediate)]),
    async close() {
      if (hasFailed) await Promise.race([exited, setTimeout(LAST_WORDS_MS)]);
      channel?.destroy();
    },
  };
}
