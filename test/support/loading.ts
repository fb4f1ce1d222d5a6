import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from './moss.ts';
import { scratch } from './scratch.ts';

const jsonAt = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** Runs moss, and gives those `parts` that are in the path of a source file that it loaded, by V8's own record. */
export async function loadedBy(user, args: string[], parts: string[]) {
  const folder = scratch();
  const result = await user.moss(args, { env: { NODE_V8_COVERAGE: folder } });
  expect(result.code, result.all).to.equal(0);
  const sources = jsonAt(ROOT, 'dist/cli/sources.json');
  const all = Object.values(sources).join();
  for (const part of parts) expect(all, 'a part that no build holds is never loaded').to.include(part);
  const loaded = readdirSync(folder)
    .flatMap((name) => jsonAt(folder, name).result)
    .flatMap(({ url }) => sources[basename(url)] ?? [])
    .join();
  return parts.filter((part) => loaded.includes(part));
}
