// Listing many runs without folding each log again. The index is a cache: deleting it loses nothing.
import { readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { MossError } from '../../shared/error.ts';
import { VERSION } from '../../shared/version.ts';
import { writeWhole } from '../../shared/write.ts';
import { LOG_FILE } from './log.ts';
import type { RunRecord } from './record.ts';
import { loadRun, runIds, runsFolder, selectRuns, stampOf, type RunFilter } from './store.ts';

/** Folding this many logs is quicker than reading a large index. */
const FEW = 50;

type Index = Map<string, { stamp: string; record: RunRecord }>;

function readIndex(path: string): Index {
  try {
    const { version, runs } = JSON.parse(readFileSync(path, 'utf8'));
    return new Map(version === VERSION ? runs : []);
  } catch {
    return new Map();
  }
}

function writeIndex(path: string, index: Index, ids: string[]): void {
  const runs = ids.flatMap((id) => (index.has(id) ? [[id, index.get(id)]] : []));
  try {
    writeWhole(path, JSON.stringify({ version: VERSION, runs }));
  } catch {
    // A workspace that cannot be written is listed all the same.
  }
}

/** Newest first. */
export function listRecords(
  workspace: string,
  filter: RunFilter = {},
  onUnreadable?: (error: MossError) => void,
): RunRecord[] {
  const folder = runsFolder(workspace);
  const path = join(folder, '.index.json');
  const ids = runIds(workspace);
  let index: Index | undefined;
  let reads = 0;
  let isChanged = false;

  function read(id: string): { record: RunRecord } {
    if (++reads <= FEW) return { record: loadRun(workspace, id).record };
    index ??= readIndex(path);
    const stamp = stampOf(folder + sep + id + sep + LOG_FILE);
    const cached = index.get(id);
    if (cached?.stamp === stamp) return cached;
    const { record } = loadRun(workspace, id);
    // Whether an open run is running or interrupted depends on its process, not on its log.
    if (record.endedAt !== null) index.set(id, { stamp, record });
    isChanged ||= record.endedAt !== null;
    return { record };
  }

  const records = Array.from(selectRuns(ids, read, filter, onUnreadable), ({ record }) => record);
  if (index && isChanged) writeIndex(path, index, ids);
  return records;
}
