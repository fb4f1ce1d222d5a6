// Node binaries taken out of archives, kept on this machine so that the next board needs no download.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, refuse } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { type Binary, inspectBinary } from './binary.ts';

function cacheDir(): string {
  const { XDG_CACHE_HOME = '' } = process.env;
  return join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), '.cache'), 'moss', 'runtimes');
}

/** A file's name ends in its hash, so one that has been damaged since is not used. */
async function findCached(key: string): Promise<Binary | undefined> {
  const names = existsSync(cacheDir()) ? readdirSync(cacheDir()) : [];
  for (const name of names.filter((each) => each.startsWith(`${key}.`))) {
    const binary = await inspectBinary(join(cacheDir(), name));
    if (name === `${key}.${binary.sha256}`) return binary;
  }
  return undefined;
}

async function unpack(archive: string, into: string): Promise<string> {
  const tar = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)('tar', args, { env: childEnvironment(), maxBuffer: 64 * 1024 * 1024 })).stdout;
  try {
    const member = /^(\.\/)?(\w[^/\n]*\/)?bin\/node$/m.exec(await tar('-tf', archive))?.[0];
    if (member === undefined) throw new Error('it holds no bin/node.');
    await tar('-xf', archive, '-C', into, member);
    return join(into, member);
  } catch (error) {
    const why = error instanceof Error && 'stderr' in error ? String(error.stderr).split('\n')[0] : '';
    refuse(
      `Cannot take Node out of ${archive}: ${why || messageOf(error)}`,
      'Give --runtime a Node binary, or an archive such as node-v22.12.0-linux-arm64.tar.gz.',
    );
  }
}

async function fill(key: string, getArchive: (scratch: string) => Promise<string>): Promise<Binary> {
  mkdirSync(cacheDir(), { recursive: true });
  const scratch = mkdtempSync(join(cacheDir(), 'partial-'));
  try {
    const binary = await inspectBinary(await unpack(await getArchive(scratch), scratch));
    const path = join(cacheDir(), `${key}.${binary.sha256}`);
    renameSync(binary.path, path);
    return { ...binary, path };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

let latest: Promise<unknown> = Promise.resolve();

/** One at a time, so that a fleet of new boards waits for one download. */
export function cachedBinary(key: string, getArchive: (scratch: string) => Promise<string>): Promise<Binary> {
  const result = latest.then(async () => (await findCached(key)) ?? fill(key, getArchive));
  latest = result.catch(() => {});
  return result;
}
