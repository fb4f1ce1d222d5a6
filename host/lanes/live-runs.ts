// The one registry of this user's live runs, in every workspace: a small file for each, in the config folder.
// An entry only says where a run is. The run's own lock says whether it lives, so a killed process leaves no ghost.
import * as z from 'zod';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../shared/error.ts';
import { configDir } from '../config/folder.ts';
import { readJsonFile, writeJsonFile } from '../config/json-file.ts';
import { LOG_FILE } from '../ledger/log.ts';
import { ownerOf } from '../ledger/owner.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { treeOf } from './tree.ts';
import type { Run } from '../ledger/run.ts';
import { type StoredRun, loadRun, runsFolder } from '../ledger/store.ts';

const FORMAT = { version: 1 };
const FOLDER = 'live';
/** Holds entries of the same format, which an earlier moss made for background runs. */
const EARLIER_FOLDER = 'detached';
/** A background run stays listed after its end, so that its verdict can be found. */
const LISTED_FOR_MS = 7 * 86_400_000;

/** Only a run that was started with --detach has a `pid`. */
const entrySchema = z.object({ runId: z.string(), workspace: z.string(), pid: z.int().optional() });

export interface LiveRun extends StoredRun {
  workspace: string;
  /** The process that has the run now, if any. */
  owner: ReturnType<typeof ownerOf>;
  /** The process that --detach started for it. */
  detachedPid: number | undefined;
}

const fileOf = (runId: string): string => join(configDir(), FOLDER, `${runId}.json`);
const written = new Set<string>();

function removeWritten(): void {
  for (const file of written) {
    try {
      // Another process may since have taken the run into the background.
      if (readJsonFile(file, entrySchema, FORMAT)?.pid === undefined) rmSync(file, { force: true });
    } catch {
      // An entry that stays is removed by the next listing.
    }
  }
}

/** For a run with a model at work. It leaves the entry of a background run as it is. */
export function registerRun({ id: runId, workspace }: Run): void {
  try {
    mkdirSync(dirname(fileOf(runId)), { recursive: true, mode: 0o700 });
    writeFileSync(fileOf(runId), JSON.stringify({ ...FORMAT, runId, workspace }), {
      mode: 0o600,
      flag: 'wx',
    });
  } catch {
    // It is listed already, or the config folder cannot be written. The run works either way.
    return;
  }
  if (written.size === 0) process.once('exit', removeWritten);
  written.add(fileOf(runId));
}

export function registerBackgroundRun(workspace: string, runId: string): void {
  writeJsonFile(fileOf(runId), { ...FORMAT, runId, workspace, pid: process.pid });
}

/** Removes the entry of a run that was pruned, or is over. */
function readEntry(file: string): LiveRun[] {
  // An empty file is being written at this moment.
  const entry = statSync(file, { throwIfNoEntry: false })?.size && readJsonFile(file, entrySchema, FORMAT);
  if (!entry) return [];
  const { runId, workspace, pid: detachedPid } = entry;
  const dir = join(runsFolder(workspace), runId);
  const isStored = existsSync(join(dir, LOG_FILE));
  const owner = isStored ? ownerOf(dir) : undefined;
  if (owner || (isStored && detachedPid !== undefined)) {
    const run = { ...loadRun(workspace, runId), workspace, owner, detachedPid };
    if (owner || Date.now() - (run.entries.at(-1)?.at ?? 0) < LISTED_FOR_MS) return [run];
  }
  rmSync(file, { force: true });
  return [];
}

/** Oldest first. A run that cannot be read is reported, and hides no other. */
export function listLiveRuns(warn?: (text: string) => void): LiveRun[] {
  const files = [EARLIER_FOLDER, FOLDER]
    .map((name) => join(configDir(), name))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.endsWith('.json'))
        .map((name) => join(folder, name)),
    );
  const runs = new Map<string, LiveRun>();
  for (const file of files) {
    try {
      for (const run of readEntry(file))
        runs.set(run.id, { ...run, detachedPid: run.detachedPid ?? runs.get(run.id)?.detachedPid });
    } catch (error) {
      warn?.(messageOf(error));
    }
  }
  return [...runs.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** The runs that a process has now, oldest first. */
export function listPeers(): LiveRun[] {
  return listLiveRuns().filter(({ owner }) => owner);
}

/** A live run as `moss peers` shows it. */
export interface Peer extends Pick<RunRecord, 'runId' | 'kind' | 'goal' | 'startedAt' | 'usage'> {
  state: 'working' | 'idle';
  pid: number | null;
  workspace: string;
  lanes: ReturnType<typeof treeOf>;
}
