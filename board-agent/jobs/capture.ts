// Evidence files. They are copied as the job ends, because the next job may overwrite them.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../shared/error.ts';
import { isInside } from '../../shared/paths.ts';
import { plural } from '../../shared/text.ts';
import type { Recorder } from './recorder.ts';

const MOST_FILES = 200;
const MOST_MB = 256;

/** By name. A stamp changes with any write, and is only ever compared, so the date may be wrong or jump. */
export type Snapshot = Map<string, { size: number; stamp: string }>;

export function capturePath(jobFolder: string, sha256: string): string {
  return join(jobFolder, `${sha256}.capture`);
}

/** The files that match and really lie under `cwd`: a link cannot fetch a key from elsewhere. */
export async function snapshot(cwd: string, globs: string[]): Promise<Snapshot> {
  const found: Snapshot = new Map();
  if (globs.length === 0) return found;
  const [{ default: glob }, { walkFor }] = await Promise.all([
    import('fast-glob'),
    import('../../shared/globs.ts'),
  ]);
  const root = await realpath(cwd);
  const names = await walkFor(globs, (fs) =>
    glob(globs, { cwd, fs, followSymbolicLinks: false, suppressErrors: true }),
  );
  for (const path of names.toSorted().map((name) => resolve(cwd, name))) {
    const file = await stat(path, { bigint: true }).catch(() => undefined);
    if (!file || !isInside(path, cwd) || !isInside(await realpath(path), root)) continue;
    found.set(relative(cwd, path), { size: Number(file.size), stamp: `${file.ino} ${file.ctimeNs}` });
  }
  return found;
}

async function copy(from: string, jobFolder: string): Promise<{ size: number; sha256: string }> {
  const partial = capturePath(jobFolder, 'partial');
  const hash = createHash('sha256');
  let size = 0;
  const source = createReadStream(from).on('data', (data) => {
    hash.update(data);
    size += data.length;
  });
  try {
    await pipeline(source, createWriteStream(partial));
    const sha256 = hash.digest('hex');
    await rename(partial, capturePath(jobFolder, sha256));
    return { size, sha256 };
  } finally {
    await rm(partial, { force: true });
  }
}

/** Keeps the files written since `before`. A picture left by an earlier run is no evidence of this one. */
export async function capture(
  { cwd, globs, before }: { cwd: string; globs: string[]; before: Snapshot },
  jobFolder: string,
  recorder: Recorder,
): Promise<void> {
  const written = [...(await snapshot(cwd, globs))].filter(
    ([name, { stamp }]) => before.get(name)?.stamp !== stamp,
  );
  let [count, room, skipped] = [0, MOST_MB * 2 ** 20, 0];
  for (const [name, { size }] of written) {
    if (count === MOST_FILES || size > room) {
      skipped++;
      continue;
    }
    [count, room] = [count + 1, room - size];
    await copy(join(cwd, name), jobFolder).then(
      (file) => recorder.event({ captured: { name, ...file } }),
      (error: unknown) => recorder.event({ note: `${name} could not be captured: ${messageOf(error)}` }),
    );
  }
  if (written.length === 0) {
    recorder.event({ note: `The job wrote no file in its folder that matches ${globs.join(', ')}.` });
  }
  if (skipped > 0) {
    const limit = `a job keeps at most ${MOST_FILES} files and ${MOST_MB} MB`;
    recorder.event({ note: `${plural(skipped, 'file')} not captured: ${limit}.` });
  }
}
