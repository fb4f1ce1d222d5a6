import { realpathSync } from 'node:fs';

/** The folder that moss was started in, with links resolved so that one workspace has one name. */
export function currentWorkspace(): string {
  return realpathSync(process.cwd());
}
