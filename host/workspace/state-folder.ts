// The folders under .moss/ in which moss writes and deletes. A checkout could put symbolic links in their place.
import { lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import { writeWhole } from '../../shared/write.ts';

const checked = new Set<string>();

function refuseLink(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  refuse(
    `${path} is a link, and moss would write and delete wherever it leads.`,
    'Remove the link. To keep the folder on another disk, mount that there.',
  );
}

export function stateFolder(workspace: string, ...names: string[]): string {
  const folder = join(workspace, '.moss', ...names);
  if (checked.has(folder)) return folder;
  for (let depth = 0; depth <= names.length; depth++)
    refuseLink(join(workspace, '.moss', ...names.slice(0, depth)));
  checked.add(folder);
  return folder;
}

/** `copies` names the subfolders that hold copies of workspace files, where links are allowed. */
export function refuseLinksIn(folder: string, copies: string[] = []): void {
  refuseLink(folder);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isSymbolicLink() || (entry.isDirectory() && !copies.includes(entry.name)))
      refuseLinksIn(join(folder, entry.name));
  }
}

export function makeIgnored(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeWhole(join(folder, '.gitignore'), '*\n');
}
