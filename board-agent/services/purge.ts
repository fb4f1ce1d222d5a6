// For `device remove --purge`: every service is stopped for good, and its data is kept.
import { renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { namesIn } from '../proc.ts';
import { treePath } from '../releases/app.ts';
import { newShelf } from '../releases/kept.ts';
import { look, remove } from '../releases/tree.ts';
import { disarrange } from './boot.ts';
import { stopService } from './control.ts';
import { appHomes, dataPath, servicePath } from './place.ts';
import { runningRelease } from './report.ts';
import { removeProducts } from './trees.ts';
import { scriptPath } from './unit.ts';

/** Gives what was done and kept, a sentence each. */
export async function purgeServices(agentFolder: string): Promise<string[]> {
  const notes: string[] = [];
  for (const home of appHomes(agentFolder)) {
    const name = basename(home);
    // The agent's folder may be one that its user keeps things in too.
    if (!look(join(home, 'manifests'))) continue;
    if (look(servicePath(home, 'shipments.json'))) {
      if (runningRelease(home) !== undefined) notes.push(`Stopped the service ${name}.`);
      rmSync(scriptPath(home), { force: true });
      await stopService(home);
      await disarrange(home);
      for (const tree of namesIn(treePath(home))) await removeProducts(home, tree).catch(() => {});
      await remove(servicePath(home));
    }
    if (namesIn(dataPath(home)).length === 0 && !look(dataPath(home))?.isSymbolicLink()) {
      await remove(dataPath(home));
      continue;
    }
    const kept = join(newShelf(agentFolder, name), 'data');
    renameSync(dataPath(home), kept);
    notes.push(`Kept the data of ${name} in ${kept}.`);
  }
  return notes;
}
