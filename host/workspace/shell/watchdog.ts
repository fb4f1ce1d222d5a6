// Ends a process group when moss lets go of it, also if moss is killed.
import { spawn, type ChildProcess } from 'node:child_process';
import { unmarked } from './unmarked.ts';

/**
 * Its input is a pipe from moss. However that closes, it ends the group $0, and what has $1 in its environment or $2
 * in its limits.
 */
const WATCHDOG = `
read -r _
kill -s TERM -- "-$0"
for _ in 1 2 3 4 5 6 7 8 9 10; do
  kill -s 0 -- "-$0" || break
  sleep 0.1
done
kill -s KILL -- "-$0"
[ -z "$1" ] || for file in $(grep -ls "$1" /proc/[0-9]*/environ; [ -z "$2" ] || grep -ls "$2" /proc/[0-9]*/limits); do
  file=\${file%/*}
  kill -s KILL "\${file##*/}"
done
`;

/**
 * Closing its input makes it end the group, and killing it cancels that. `mark` and `limit` find the processes that left the
 * group.
 */
export function startWatchdog(group: number, mark = '', limit = ''): ChildProcess {
  return spawn(...unmarked('/bin/sh', ['-c', WATCHDOG, String(group), mark, limit]), {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
}
