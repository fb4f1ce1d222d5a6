// The runs that go on in the background, in every workspace. No server stands behind this: each run is a
// process of its own, its log says how it is doing, and a signal stops it.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as z from 'zod';
import { Exit, hasCode, MossError } from '../../../shared/error.ts';
import { configDir } from '../../config/folder.ts';
import { readJsonFile, writeJsonFile } from '../../config/json-file.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import { ownerOf } from '../../ledger/owner.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { loadRun, runsFolder } from '../../ledger/store.ts';

const FORMAT = 1;
const LISTED_FOR_MS = 7 * 86_400_000;
const PATIENCE_MS = 30_000;
const POLL_MS = 50;

const entrySchema = z.object({ runId: z.string(), workspace: z.string(), pid: z.int() });

export interface Detached extends RunRecord {
  workspace: string;
  /** Null once the background process has let go of the run. */
  pid: number | null;
}

const folder = (): string => join(configDir(), 'detached');

export function registerDetached(workspace: string, runId: string): void {
  writeJsonFile(join(folder(), `${runId}.json`), { version: FORMAT, runId, workspace, pid: process.pid });
}

/** Undefined for a run that was pruned, or ended long ago. */
function readDetached(file: string): Detached | undefined {
  const entry = readJsonFile(file, entrySchema, { version: FORMAT });
  if (!entry) return undefined;
  const { runId, workspace, pid } = entry;
  if (!existsSync(join(runsFolder(workspace), runId, LOG_FILE))) return undefined;
  const { dir, record, entries } = loadRun(workspace, runId);
  if (ownerOf(dir)?.pid === pid) return { ...record, workspace, pid };
  return Date.now() - (entries.at(-1)?.at ?? 0) < LISTED_FOR_MS
    ? { ...record, workspace, pid: null }
    : undefined;
}

/** Newest first. A run that cannot be read is reported, and hides no other. */
export function listDetached(onUnreadable: (error: MossError) => void = () => {}): Detached[] {
  const names = existsSync(folder()) ? readdirSync(folder()).filter((name) => name.endsWith('.json')) : [];
  return names
    .sort()
    .reverse()
    .flatMap((name) => {
      const file = join(folder(), name);
      try {
        const run = readDetached(file);
        if (!run) rmSync(file, { force: true });
        return run ?? [];
      } catch (error) {
        if (!(error instanceof MossError)) throw error;
        onUnreadable(error);
        return [];
      }
    });
}

/** `reference` is an id, or its start or end. */
export function matchDetached(reference: string): Detached[] {
  const wanted = reference.trim().toLowerCase();
  return listDetached().filter(
    ({ runId }) => wanted !== '' && (runId.startsWith(wanted) || runId.endsWith(wanted)),
  );
}

/** Pauses the run as Ctrl+C would, and resolves to its record once it has. */
export async function stopDetached({ runId, workspace, pid }: Detached): Promise<RunRecord> {
  const isAtWork = (): boolean => ownerOf(join(runsFolder(workspace), runId))?.pid === pid;
  try {
    if (pid !== null && isAtWork()) process.kill(pid, 'SIGTERM');
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
  const deadline = performance.now() + PATIENCE_MS;
  while (isAtWork()) {
    if (performance.now() > deadline) {
      throw new MossError(Exit.unproven, `Run ${runId} is still stopping.`, {
        next: `To end it at once, say it again: moss daemon stop ${runId}`,
      });
    }
    await setTimeout(POLL_MS);
  }
  return loadRun(workspace, runId).record;
}
