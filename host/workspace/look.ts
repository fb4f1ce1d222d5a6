// One look at a workspace: a moment in which nothing runs and moss writes nothing there. Whoever asks about that
// moment shares the look, and so each folder is listed once. After a command, a turn or a restore, take a new one.
import { type Dirent, readdirSync } from 'node:fs';

/** A folder's entries, by name. It throws as `readdir` does. */
export type Look = (folder: string) => readonly Dirent[];

/** For a single pass, which has no reason to keep what it saw. */
export const glance: Look = (folder) =>
  readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));

export function newLook(): Look {
  const folders = new Map<string, readonly Dirent[]>();
  return (folder) => {
    const entries = folders.get(folder) ?? glance(folder);
    folders.set(folder, entries);
    return entries;
  };
}
