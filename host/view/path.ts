import { homedir } from 'node:os';
import { relative, sep } from 'node:path';
import { isWithin } from '../policy/paths.ts';

/** From the current folder, or from the home. */
export function shortPath(path: string): string {
  if (isWithin(path, process.cwd())) return relative(process.cwd(), path) || '.';
  return isWithin(path, homedir()) ? `~${sep}${relative(homedir(), path)}` : path;
}
