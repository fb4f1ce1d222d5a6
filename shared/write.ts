// A file appears whole or not at all: it is written under another name, then renamed. A link in its place is replaced.
import { randomBytes } from 'node:crypto';
import { existsSync, promises, renameSync, rmSync, writeFileSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';

interface Writing<Draft> {
  /** Before the umask. By default, only the owner may read it. */
  mode?: number;
  /** Wait for the disk, so that not even a power cut leaves a part. */
  flush?: boolean;
  /** The last step before the file takes its place, such as giving it an owner. */
  prepare?: (draft: Draft) => unknown;
}

/** The mode that any program gives a new file. */
export const USUAL_MODE = 0o666;

const draftFor = (path: string): string =>
  join(dirname(path), `.moss-draft-${randomBytes(6).toString('hex')}`);

export function writeWhole(path: string, content: Buffer | string, how: Writing<string> = {}): void {
  const draft = draftFor(path);
  try {
    writeFileSync(draft, content, { mode: how.mode ?? 0o600, flush: how.flush, flag: 'wx' });
    how.prepare?.(draft);
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw error;
  }
}

/** Under a lock, name the `draft`: the next write then replaces what a power cut left. */
export async function writeWholeAsync(
  path: string,
  content: Parameters<typeof promises.writeFile>[1],
  { mode = 0o600, flush, prepare, draft }: Writing<FileHandle> & { draft?: string } = {},
): Promise<void> {
  // Node loads these when they are first asked for, which a short command never does.
  const { open, rename, rm, writeFile } = promises;
  const name = draft ?? draftFor(path);
  const handle = await open(name, draft ? 'w' : 'wx', mode);
  try {
    await writeFile(handle, content);
    await prepare?.(handle);
    if (flush) await handle.sync();
    await handle.close();
    await rename(name, path);
  } catch (error) {
    await handle.close();
    await rm(name, { force: true });
    throw error;
  }
}
