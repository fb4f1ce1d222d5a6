import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileSystemTime } from '../../shared/file-clock.ts';
import { scratch } from './scratch.ts';
import { waitFor } from './wait.ts';

/** Everything in a folder, by path: `644 text` for a file, `755 /` for a folder, `-> target` for a link. */
export function treeOf(root, prefix = '', found = {}) {
  for (const name of readdirSync(join(root, prefix))) {
    const path = join(root, prefix, name);
    const stats = lstatSync(path);
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isSymbolicLink()) found[prefix + name] = `-> ${readlinkSync(path)}`;
    else found[prefix + name] = `${mode} ${stats.isDirectory() ? '/' : readFileSync(path, 'latin1')}`;
    if (stats.isDirectory()) treeOf(root, `${prefix}${name}/`, found);
  }
  return found;
}

/** Files are dated by a clock that ticks, and lags. What is written after this is dated later than all before it. */
export function untilFilesAreDatedLater() {
  const [probe, now] = [join(scratch(), 'probe'), Date.now()];
  return waitFor("the next tick of the files' clock", () => fileSystemTime(probe) > now + 1);
}

/** The error that a promise rejects with. */
export function failureOf(work: Promise<unknown>): Promise<any> {
  return work.then(
    (value) => Promise.reject(new Error(`Expected a failure, and got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}
