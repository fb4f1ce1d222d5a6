import { cp, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { displayPath } from '../../tools/files/path.ts';
import { entryAt, textOf } from './entry.ts';
import type { Breach } from './inspect.ts';
import { restoreOriginal } from './originals.ts';
import { partOf } from './part.ts';
import type { Seals } from './seal.ts';

/** Restores the sealed files. What it overwrites is first copied into `keepIn`, so nothing is lost. */
export async function restoreSeals(
  seals: Seals,
  breaches: Breach[],
  store: string,
  keepIn: string,
): Promise<void> {
  const files = new Map(seals.files.map((file) => [file.path, file]));
  for (const { path } of breaches) {
    const entry = entryAt(path);
    if (entry?.isFile() || entry?.isDirectory() || entry?.isSymbolicLink()) {
      const shown = displayPath(seals.workspace, path);
      // The suffix keeps test runners, which search the whole workspace, from finding the copy.
      const copy = join(keepIn, isAbsolute(shown) ? 'outside' : '', `${shown.replace(':', '')}.changed`);
      const { why, part } = files.get(path) ?? {};
      // The user's own settings hold logins, which must not be copied into the workspace.
      if (why === 'your settings' && part) {
        await mkdir(dirname(copy), { recursive: true });
        await writeFile(copy, partOf(textOf(path) ?? '', part.of).join('\n'));
      } else await cp(path, copy, { recursive: true, verbatimSymlinks: true });
    }
    await rm(path, { recursive: true, force: true });
    const file = files.get(path);
    if (file?.link !== undefined) {
      await mkdir(dirname(path), { recursive: true });
      await symlink(file.link, path);
    } else if (file?.digest) {
      await restoreOriginal(store, path, file.digest, file.mode);
    }
  }
}
