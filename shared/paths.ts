import { realpathSync } from 'node:fs';
import paths from 'node:path';

/** The folder that moss was started in, with links resolved so that one workspace has one name. */
export function currentWorkspace(): string {
  return realpathSync(process.cwd());
}

/** Whether `path` is the folder or lies below it. Only the names are compared, so resolve links first. */
export function isInside(path: string, folder: string, rules = paths): boolean {
  const way = rules.relative(folder, path);
  return way.split(rules.sep)[0] !== '..' && !rules.isAbsolute(way);
}
