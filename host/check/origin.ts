// A check's log holds its commands, and a checkout can hold a log. This tells the user's own from another's.
import { createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { MossError } from '../../shared/error.ts';
import { configDir } from '../config/folder.ts';
import { readJsonFile, updateJsonFile } from '../config/json-file.ts';
import type { Round } from '../ledger/events/check.ts';

const FORMAT = { version: 1 };
const keySchema = z.object({ version: z.int(), key: z.string() });

/** Undefined where no key can be kept. Such a check runs, and can be collected, but is not started again. */
export async function originOf(
  runId: string,
  { check, devices }: Pick<Round, 'check' | 'devices'>,
): Promise<string | undefined> {
  const path = join(configDir(), 'check-key.json');
  const fresh = { ...FORMAT, key: randomBytes(32).toString('hex') };
  try {
    const { key } =
      readJsonFile(path, keySchema, FORMAT) ??
      (await updateJsonFile(path, keySchema, (kept) => kept ?? fresh, FORMAT));
    return createHmac('sha256', key)
      .update(JSON.stringify([runId, devices, check]))
      .digest('hex');
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}
