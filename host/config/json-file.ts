// The JSON files that people keep: read strictly, written whole or not at all, and for their owner only.
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type * as z from 'zod';
import { Exit, hasCode, messageOf, MossError } from '../../shared/error.ts';
import { decodeText } from '../../shared/text.ts';
import { writeWhole } from '../../shared/write.ts';
import { describeIssues, describeSyntaxError } from './complaints.ts';

const LARGEST_BYTES = 16 * 1024 * 1024;

export interface JsonFileOptions {
  /** The newest format that this release reads. A file whose `version` is higher is refused. */
  version?: number;
}

function unreadable(path: string, why: string): MossError {
  return new MossError(Exit.config, `Cannot read ${path}: ${why}`, {
    next: 'Correct the file, or move it away. moss has left it as it is.',
  });
}

/** A settings file's text, or undefined if there is none. */
export function readTextFile(path: string): string | undefined {
  let text: string;
  try {
    const stats = statSync(path);
    // A checkout can link a name to a device or a pipe, which would never end.
    if (!stats.isFile()) throw new Error('it is not a file.');
    if (stats.size > LARGEST_BYTES) throw new Error('it is larger than 16 MiB.');
    text = decodeText(readFileSync(path));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw unreadable(path, messageOf(error));
  }
  if (text.includes('\0')) throw unreadable(path, 'it is not UTF-8 text. Save it as UTF-8, not UTF-16.');
  return text;
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function refuseNewer(path: string, value: unknown, newest: number): void {
  const found = typeof value === 'object' && value !== null && 'version' in value ? value.version : undefined;
  if (typeof found !== 'number' || found <= newest) return;
  throw new MossError(
    Exit.config,
    `${path} has format version ${found}, and this moss reads up to ${newest}.`,
    {
      next: 'Upgrade moss. The file is left as it is.',
    },
  );
}

/** Undefined if the file is absent or blank. Anything else that is wrong with it is an error (exit 3). */
export function readJsonFile<T>(
  path: string,
  schema: z.ZodType<T>,
  options: JsonFileOptions = {},
): T | undefined {
  const text = readTextFile(path);
  if (!text?.trim()) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw unreadable(path, describeSyntaxError(text, error));
  }
  if (options.version !== undefined) refuseNewer(path, value, options.version);
  // zod would first write code for the schema, which takes longer than reading one file.
  const parsed = schema.safeParse(value, { jitless: true });
  if (!parsed.success) throw unreadable(path, describeIssues(parsed.error, schema));
  return parsed.data;
}

function unwritable(path: string, cause: unknown): MossError {
  return new MossError(Exit.config, `Cannot write ${path}: ${messageOf(cause)}`, {
    next: 'Check that its folder is yours and that the disk has room.',
    cause,
  });
}

/** Atomic, with mode 0600. A symbolic link, as dotfile managers make, is followed and kept. */
export function writeJsonFile(path: string, value: unknown): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  try {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeWhole(target, `${JSON.stringify(value, null, 2)}\n`, { flush: true });
  } catch (error) {
    throw unwritable(path, error);
  }
}

async function lock(path: string): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // The wait outlasts `stale`, so the lock of a killed process is taken over.
    const retries = { retries: 300, minTimeout: 10, maxTimeout: 100, randomize: true };
    return await lockfile.lock(path, { realpath: false, stale: 10_000, retries });
  } catch (error) {
    throw unwritable(path, error);
  }
}

/** Reads, changes and writes under a lock, so that two processes lose none of each other's changes. */
export async function updateJsonFile<T>(
  path: string,
  schema: z.ZodType<T>,
  change: (current: T | undefined) => T,
  options: JsonFileOptions = {},
): Promise<T> {
  const release = await lock(path);
  try {
    const changed = change(readJsonFile(path, schema, options));
    writeJsonFile(path, changed);
    return changed;
  } finally {
    await release();
  }
}
