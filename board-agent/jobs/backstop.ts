// A frozen agent keeps no deadline, and its workload may be driving motors. So a small shell keeps it too.
import { spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_GRACE_MS, Family } from './family.ts';
import type { JobStore } from './store.ts';

/** Lets an agent that is only busy keep the deadline itself. */
const SLACK_MS = 5000;
/** `cat` ends when the agent closes its input, or dies. At a time-out, coreutils gives 124 and busybox 143. */
const SCRIPT = 'timeout "$1" cat; case $? in 124 | 143) shift; exec "$@";; esac';

const markOf = (store: JobStore, id: string): string => join(store.folderOf(id), 'overdue');

/** The returned function calls it off, and says whether it had already stepped in. */
export function postBackstop(store: JobStore, id: string, limitMs: number): () => boolean {
  const seconds = String(Math.ceil((limitMs + SLACK_MS) / 1000));
  const stop = [process.execPath, __filename, 'overdue', id, '--dir', store.agentFolder];
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'moss-backstop', seconds, ...stop], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.on('error', () => {}).unref();
  return () => {
    shell.stdin?.destroy();
    return existsSync(markOf(store, id));
  };
}

/** The mark keeps an agent that wakes up from taking this stop for the workload's own end. */
export async function stopOverdue(store: JobStore, id: string): Promise<void> {
  if (store.end(id)) return;
  writeFileSync(markOf(store, id), '');
  await Promise.all(store.lineages(id).map((lineage) => new Family(lineage).stop(DEFAULT_GRACE_MS)));
}
