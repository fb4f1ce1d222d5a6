// The agent's part of `device remove --purge`: apps and check folders go, and what others wrote in them is kept.
import { join } from 'node:path';
import { namesIn } from '../proc.ts';
import { purgeServices } from '../services/purge.ts';
import { treePath } from './app.ts';
import { removeFolder } from './folder-pruning.ts';
import { removeTree } from './release-tree.ts';
import { removeLeftovers } from './transfer/leftovers.ts';
import { look, remove } from './tree.ts';

const OF_AN_APP = [
  'current',
  'current.new',
  'trees',
  'manifests',
  'app.json',
  'app.json.new',
  'large.json',
  'large.json.new',
  'hashes',
  'objects',
];

/** The agent's folder may be one that its user keeps things in too, even under these names. */
function homesIn(parent: string, mark: string): string[] {
  return namesIn(parent)
    .map((name) => join(parent, name))
    .filter((home) => look(join(home, mark))?.isDirectory());
}

/** Gives what was kept, a sentence each. */
export async function purge(agentFolder: string): Promise<string[]> {
  const notes = await purgeServices(agentFolder);
  for (const home of homesIn(join(agentFolder, 'apps'), 'objects')) {
    for (const tree of namesIn(treePath(home))) notes.push(...(await removeTree(home, tree)));
    for (const name of OF_AN_APP) await remove(join(home, name));
    if (namesIn(home).length === 0) await remove(home);
  }
  for (const home of homesIn(join(agentFolder, 'checks'), 'incoming'))
    notes.push(...(await removeFolder(home)));
  for (const name of ['.order.json', '.outputs.json', '.rewritten.json'])
    await remove(join(agentFolder, 'checks', name));
  await removeLeftovers(agentFolder);
  return notes;
}
