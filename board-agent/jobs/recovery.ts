// Jobs whose agent has died: stop what they left running, and record how they ended.
import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { takeLock } from '../lock.ts';
import { BOOT_ID, isRunning } from '../proc.ts';
import { AGENT_DIED, endOf, REBOOTED, type End } from './end.ts';
import { DEFAULT_GRACE_MS, Family, mergeSweeps } from './family.ts';
import { lastRecords } from './spool-reader.ts';
import type { Header, JobStore } from './store.ts';

async function cleanUp(store: JobStore, header: Header): Promise<End> {
  const { id, owner } = header;
  const hasRebooted = owner.bootId !== BOOT_ID;
  const families = hasRebooted ? [] : store.lineages(id).map((lineage) => new Family(lineage));
  const sweeps = await Promise.all(families.map((family) => family.stop(DEFAULT_GRACE_MS)));
  let last = { timeMs: 0, lastSequence: 0 };
  for (const { timeMs, sequence } of lastRecords(store.folderOf(id)))
    last = { timeMs, lastSequence: sequence };
  // An agent that did not answer a stop was killed for it.
  const outcome = hasRebooted ? REBOOTED : (store.requestedStop(header) ?? AGENT_DIED);
  return endOf({ ...outcome, ...mergeSweeps(sweeps), ...last });
}

/** How a job ended, or nothing while its agent still runs it. */
export async function settle(store: JobStore, header: Header): Promise<End | undefined> {
  const stored = store.end(header.id);
  if (stored || isRunning(header.owner)) return stored;
  const release = await takeLock(`recover ${store.folderOf(header.id)}`);
  try {
    const meanwhile = store.end(header.id);
    if (meanwhile) return meanwhile;
    const end = await cleanUp(store, header);
    try {
      store.writeEnd(header, end);
    } catch {
      // On a disk that takes nothing, the same end is worked out again next time.
    }
    return end;
  } finally {
    release();
  }
}

/** Those whose end has been found on the disk, which each check would otherwise read again. */
const ended = new WeakSet<Header>();

export async function settleAll(store: JobStore): Promise<void> {
  const open: Header[] = [];
  for (const header of store.headers()) {
    if (ended.has(header) || store.end(header.id)) ended.add(header);
    else open.push(header);
  }
  await Promise.all(open.map((header) => settle(store, header)));
}

/**
 * A shell that waits for this agent to die, and then runs `agent recover`. Without it a killed agent's workload
 * would hold the camera, and skew other users' measurements, until a host came back.
 */
export function postGuard(folder: string): void {
  const recover = [process.execPath, __filename, 'recover', '--dir', folder];
  const guard = spawn('/bin/sh', ['-c', 'read line; exec "$@"', 'moss-guard', ...recover], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  guard.on('error', () => {}).unref();
  if (guard.stdin instanceof Socket) guard.stdin.unref();
  process.once('exit', (code) => code === 0 && guard.kill());
}
