// A random key of the user's own. What is signed with it cannot have come with a checkout.
import { createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { configDir } from './folder.ts';
import { readJsonFile, updateJsonFile } from './json-file.ts';

const FORMAT = { version: 1 };
const keySchema = z.object({ version: z.int(), key: z.string() });

const keyFile = (): string => join(configDir(), 'user-key.json');

/** Undefined until something has been signed. */
export function storedUserKey(): string | undefined {
  return readJsonFile(keyFile(), keySchema, FORMAT)?.key;
}

/** Made at its first use. */
export async function userKey(): Promise<string> {
  const keepOrMake = (
    kept = { ...FORMAT, key: randomBytes(32).toString('hex') },
  ): z.infer<typeof keySchema> => kept;
  return storedUserKey() ?? (await updateJsonFile(keyFile(), keySchema, keepOrMake, FORMAT)).key;
}

export function signatureOf(key: string, value: unknown): string {
  return createHmac('sha256', key).update(JSON.stringify(value)).digest('hex');
}
