// Which process may write a run. A writer creates the file owner.N, numbered one past the last, and only when the last
// owner has released the run or died. Creating a file is atomic and none is deleted, so exactly one of two competing
// processes wins, and kill -9 leaves no stale lock.
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../shared/error.ts';

/** How long a claimant may take between creating its file and filling it. */
const CLAIMING_MS = 5000;
/** No earlier, since run folders are zipped as artifacts, and a zip file holds no date before 1980. */
const RELEASED_AT_MS = Date.UTC(1981, 0);

/** Distinguishes this process from a later one with the same pid, on systems that report its start time. */
export function identityOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0) && String(pid);
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : `${pid} ${fields[19]}`;
  } catch (error) {
    return hasCode(error, 'EPERM') ? String(pid) : undefined;
  }
}

function lastGeneration(dir: string): number {
  return readdirSync(dir).reduce(
    (last, name) => Math.max(last, Number(/^owner\.(\d+)$/.exec(name)?.[1] ?? 0)),
    0,
  );
}

function holderOf(dir: string, generation: number): { pid: number | undefined } | undefined {
  if (generation === 0) return undefined;
  const path = join(dir, `owner.${generation}`);
  const identity = readFileSync(path, 'latin1');
  if (identity === '')
    return Date.now() - statSync(path).mtimeMs < CLAIMING_MS ? { pid: undefined } : undefined;
  const pid = Number.parseInt(identity);
  return pid > 0 && identityOf(pid) === identity ? { pid } : undefined;
}

/** The live process that writes this run, if there is one. */
export function ownerOf(dir: string): { pid: number | undefined } | undefined {
  return holderOf(dir, lastGeneration(dir));
}

/** Claims the run, and returns a function that releases it. Undefined if a live process owns it. */
export function claim(dir: string): (() => void) | undefined {
  const last = lastGeneration(dir);
  if (holderOf(dir, last)) return undefined;
  const path = join(dir, `owner.${last + 1}`);
  try {
    writeFileSync(path, identityOf(process.pid) ?? '', { flag: 'wx' });
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return undefined;
    throw error;
  }
  // To release the run, empty the owner file and backdate it. `ownerOf` treats an old, empty file as no owner.
  return () => {
    writeFileSync(path, '');
    const past = new Date(Math.min(RELEASED_AT_MS, Date.now() - CLAIMING_MS));
    utimesSync(path, past, past);
  };
}
