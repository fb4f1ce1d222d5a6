// The run folders in what a CI server or a scheduler has gathered.
import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { MEASUREMENTS } from '../../ledger/files.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import { FILES } from '../evidence/evidence.ts';

const DEEPEST = 8;
const MOST_FOLDERS = 20_000;
const PASSED_OVER = new Set(['.git', 'node_modules', '__MACOSX']);

const isFolder = (path: string): boolean =>
  lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

const holdsEvidence = (folder: string): boolean =>
  isFolder(folder) && readdirSync(folder).some((name) => existsSync(join(folder, name, FILES.measurement)));

/** Each once. A link is followed only where the user named it. */
export function runFoldersIn(workspace: string, given: string[]): string[] {
  const found = new Set<string>();
  let left = MOST_FOLDERS;
  function search(folder: string, depth: number): void {
    if (left-- === 0)
      refuse(
        `There are over ${MOST_FOLDERS} folders to look through.`,
        "Name the folder that holds the shards' runs.",
      );
    const items = readdirSync(folder, { withFileTypes: true });
    // Evidence that has lost its log may be that of a FAIL, so it is not passed over.
    const hasEvidence = holdsEvidence(join(folder, MEASUREMENTS));
    if (hasEvidence || items.some(({ name }) => name === LOG_FILE)) return void found.add(folder);
    const runs = join(folder, '.moss', 'runs');
    // In a shard's workspace the other files are the project's. A folder that was named may hold artifacts too.
    if (depth > 0 && isFolder(join(folder, '.moss')) && isFolder(runs)) return search(runs, depth + 1);
    for (const item of depth < DEEPEST ? items : []) {
      if (item.isDirectory() && !PASSED_OVER.has(item.name)) search(join(folder, item.name), depth + 1);
    }
  }
  for (const name of given) {
    const path = resolve(workspace, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats)
      refuse(`${name} does not exist.`, "Name the shards' run folders, or a folder that holds them.");
    if (!stats.isDirectory()) refuse(`${name} is not a folder.`, 'Unpack it, and name the folder.');
    search(realpathSync(path), 0);
  }
  return [...found].toSorted();
}
