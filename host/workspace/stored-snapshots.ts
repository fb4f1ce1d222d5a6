// A snapshot in the store: one object that lists its folders, each of which is an object of its own.
import { join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import { type FileState, FileStates, Folder } from './file-states.ts';
import { hasObject, loadObject, storeObject } from './objects.ts';
import type { Snapshot } from './snapshot.ts';

const FORMAT = 2;

type Stored = { skipped: string[] } & (
  | { version: 1; files: [path: string, state: FileState][] }
  | { version: typeof FORMAT; folders: [path: string, object: string][]; absent: string[] }
);

/** The snapshots used last, by their file. Each turn compares the same few, and follows the names in the last. */
const recent = new Map<string, Snapshot>();
const MOST_RECENT = 3;

function remember(workspace: string, id: string, snapshot: Snapshot): Snapshot {
  const key = join(workspace, id);
  recent.delete(key);
  recent.set(key, snapshot);
  for (const oldest of [...recent.keys()].slice(0, -MOST_RECENT)) recent.delete(oldest);
  return snapshot;
}

export function saveSnapshot(workspace: string, snapshot: Snapshot): string {
  const stored: Stored = {
    version: FORMAT,
    folders: [...snapshot.files.folders].map(([path, { object }]) => [path, object]),
    absent: [...snapshot.files.absent].sort(),
    skipped: [...snapshot.skipped],
  };
  const id = storeObject(workspace, Buffer.from(JSON.stringify(stored)));
  remember(workspace, id, snapshot);
  return id;
}

/** Saves a snapshot that knows of these files alone. */
export function saveStates(workspace: string, states: Iterable<[string, FileState]>): string {
  const files = FileStates.of(states, (inOne) => Folder.store(workspace, inOne));
  return saveSnapshot(workspace, { files, skipped: new Set() });
}

function filesIn(workspace: string, stored: Stored): FileStates {
  if (stored.version === 1) return FileStates.of(stored.files, (inOne) => Folder.of(workspace, inOne));
  const folders = new Map(stored.folders.map(([path, object]) => [path, new Folder(workspace, object)]));
  return new FileStates(folders, new Set(stored.absent));
}

export function loadSnapshot(workspace: string, id: string): Snapshot {
  const held = hasObject(workspace, id) && recent.get(join(workspace, id));
  if (held) return remember(workspace, id, held);
  // No schema is needed: the hash shows that these are the bytes that `saveSnapshot` wrote.
  const stored: Stored = JSON.parse(loadObject(workspace, id).toString());
  if (stored.version > FORMAT) {
    refuse(`Checkpoint ${id} has format ${stored.version}, from a newer moss.`, 'Upgrade moss to read it.');
  }
  return remember(workspace, id, { files: filesIn(workspace, stored), skipped: new Set(stored.skipped) });
}

/** All the objects that these snapshots need, with their own. What is missing needs nothing. */
export function objectsOf(workspace: string, ids: Iterable<string>): Set<string> {
  const [used, seen] = [new Set<string>(), new Set<string>()];
  for (const id of ids) {
    used.add(id);
    if (!hasObject(workspace, id)) continue;
    for (const folder of loadSnapshot(workspace, id).files.folders.values()) {
      if (seen.has(folder.object) || folder.isLost) continue;
      seen.add(folder.object);
      used.add(folder.object);
      for (const state of folder.files.values()) if (state.kind === 'file') used.add(state.object);
    }
  }
  return used;
}
