// The lists of files behind recent digests, so that moss can say how a build differs from one that it measured.
import { existsSync, readdirSync, readFileSync, statSync, unlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf, type ManifestEntry } from '../../../shared/manifest.ts';
import { writeWhole } from '../../../shared/write.ts';
import type { Build } from '../../device/deploy/build.ts';
import { makeIgnored, stateFolder } from '../../workspace/state-folder.ts';

const FORMAT = 1;
const KEPT = 50;
const NAME = /^[\da-f]{64}\.json$/;

/** A list only explains a refusal, so one that cannot be stored stops no check. */
export function keepManifest(workspace: string, { digest, entries }: Build): void {
  if (entries.length === 0) return;
  try {
    const folder = stateFolder(workspace, 'manifests');
    const path = join(folder, `${digest}.json`);
    if (existsSync(path)) return utimesSync(path, new Date(), new Date());
    makeIgnored(folder);
    writeWhole(path, JSON.stringify({ version: FORMAT, entries }));
    const names = readdirSync(folder).filter((name) => NAME.test(name));
    if (names.length <= KEPT) return;
    const all = names.map((name) => ({ name, usedAt: statSync(`${folder}/${name}`).mtimeMs }));
    for (const { name } of all.sort((a, b) => b.usedAt - a.usedAt).slice(KEPT))
      unlinkSync(join(folder, name));
  } catch {
    // As for a workspace that cannot be written.
  }
}

/** Undefined unless it is there, and gives that digest. */
export function storedManifest(workspace: string, digest: string): ManifestEntry[] | undefined {
  if (!NAME.test(`${digest}.json`)) return undefined;
  try {
    const { entries } = JSON.parse(
      readFileSync(join(stateFolder(workspace, 'manifests'), `${digest}.json`), 'utf8'),
    );
    return digestOf(entries) === digest ? entries : undefined;
  } catch {
    return undefined;
  }
}
