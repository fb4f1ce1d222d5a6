import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findProgram(name: string) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Skips the test or suite, saying why. CI forbids skips, so there it fails. */
export function skipBecause(context: { skip(): void }, reason: string) {
  console.log(`      skipped: ${reason}`);
  context.skip();
}

/** Call as `needs(this, 'ffmpeg')` from a test or a `before`. */
export function needs(context: { skip(): void }, ...programs: string[]) {
  const missing = programs.filter((name) => !findProgram(name));
  if (missing.length > 0) skipBecause(context, `${missing.join(' and ')} is not installed`);
}
