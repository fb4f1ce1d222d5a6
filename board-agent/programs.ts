import { existsSync } from 'node:fs';
import { join } from 'node:path';

const found = new Map<string, string>();

/** The full path of a system program, so that a job's own PATH cannot hide it. */
export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? '/usr/bin:/bin').split(':').filter((path) => path.startsWith('/'));
  const path = found.get(name) ?? folders.map((folder) => join(folder, name)).find(existsSync);
  if (path !== undefined) found.set(name, path);
  return path;
}
