// moss deletes only what it made. Whatever else is in its way moves to kept/NAME/N/, which nothing prunes.
import { chmodSync, mkdirSync, renameSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../../shared/error.ts';
import { breathe } from '../../shared/hashing.ts';
import { formatBytes } from '../../shared/size.ts';
import { namesIn } from '../proc.ts';
import { canList, childrenOf, look, remove, under } from './tree.ts';

const MOST_NAMED = 5;

/** A folder is deleted only once it is empty, and never if its answer is `stay`. */
export type Fate = 'stay' | 'delete' | 'keep';
type Judge = (path: string, stats: Stats) => Fate | Promise<Fate>;

/** Python makes these again whenever they are missing or out of date. */
export const isBytecode = (path: string): boolean => /(^|\/)__pycache__\/[^/]+\.pyc$/.test(path);

export const keptFolder = (agentFolder: string): string => join(agentFolder, 'kept');

/** A new, empty folder. They are numbered, because a board's date may be anything. */
export function newShelf(agentFolder: string, name: string): string {
  const shelves = join(keptFolder(agentFolder), name);
  const last = namesIn(shelves).reduce((most, it) => Math.max(most, Number(it) || 0), 0);
  const shelf = join(shelves, String(last + 1));
  return mkdirSync(shelf, { recursive: true, mode: 0o700 }) ? shelf : newShelf(agentFolder, name);
}

export async function keptBytes(agentFolder: string): Promise<number> {
  let bytes = 0;
  for await (const [, stats] of under(keptFolder(agentFolder))) bytes += stats.isFile() ? stats.size : 0;
  return bytes;
}

/** Some build tools leave read-only folders. */
function unlock(folder: string | Buffer, stats = look(folder)): void {
  if (stats?.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o700) !== 0o700)
    chmodSync(folder, stats.mode | 0o700);
}

function isDenied(error: unknown): false {
  if (hasCode(error, 'EACCES', 'EPERM')) return false;
  throw error;
}

/** Deletes what may go from the folder, and gives the topmost paths that are to be kept. */
async function sift(
  tree: string,
  folder: string | Buffer,
  judge: Judge,
): Promise<{ toKeep: Buffer[]; hasStayers: boolean }> {
  const toKeep: Buffer[] = [];
  let hasStayers = false;
  for (const child of childrenOf(folder)) {
    await breathe();
    const stats = look(child);
    if (!stats) continue;
    let fate = await judge(child.toString().slice(tree.length + 1), stats);
    if (stats.isDirectory()) {
      unlock(child, stats);
      const inner = canList(child) ? await sift(tree, child, judge) : undefined;
      if (inner?.hasStayers) fate = 'stay';
      if (fate !== 'stay') fate = inner?.toKeep.length === 0 ? 'delete' : 'keep';
      else for (const path of inner?.toKeep ?? []) toKeep.push(path);
    } else if (fate === 'keep' && (stats.isSocket() || stats.isFIFO())) fate = 'delete';
    if (fate === 'stay') hasStayers = true;
    else if (fate === 'keep' || !(await remove(child).then(() => true, isDenied))) toKeep.push(child);
  }
  return { toKeep, hasStayers };
}

/** A name need not be UTF-8, and Latin-1 carries any bytes through the path functions. */
const bytes = (path: string): Buffer => Buffer.from(path, 'latin1');
const letters = (path: string | Buffer): string => Buffer.from(path).toString('latin1');

function moves(from: string, to: string): boolean {
  try {
    renameSync(bytes(from), bytes(to));
    return true;
  } catch (error) {
    return isDenied(error);
  }
}

/** A folder that a workload made with sudo cannot be moved. The folder around it can, and the rest comes back. */
function moveWithParent(tree: string, path: string, shelf: string): void {
  const parent = dirname(path);
  const [to, mode] = [shelf + parent.slice(tree.length), look(bytes(parent))?.mode];
  mkdirSync(bytes(dirname(to)), { recursive: true });
  if (parent === tree) renameSync(bytes(parent), bytes(to));
  else if (!moves(parent, to)) return moveWithParent(tree, parent, shelf);
  mkdirSync(bytes(parent), { mode });
  for (const name of childrenOf(bytes(to)).map((child) => basename(letters(child)))) {
    if (name !== basename(path)) moves(join(to, name), join(parent, name));
  }
}

/**
 * Takes all out of a tree that the judge does not let stay. `home` is the folder of its app or check. Gives a
 * sentence that says what was kept and where, if anything was.
 */
export async function clearOut(home: string, tree: string, judge: Judge): Promise<string[]> {
  if (!look(tree)?.isDirectory()) return [];
  unlock(tree);
  const { toKeep } = await sift(tree, tree, judge);
  if (toKeep.length === 0) return [];
  const [agentFolder, root] = [dirname(dirname(home)), letters(tree)];
  const first = newShelf(agentFolder, basename(home));
  const stuck = toKeep.map(letters).filter((path) => {
    const to = letters(first) + path.slice(root.length);
    mkdirSync(bytes(dirname(to)), { recursive: true });
    return look(bytes(path)) !== undefined && !moves(path, to);
  });
  const shelves = stuck.length < toKeep.length ? [first] : [];
  if (shelves.length === 0) await remove(first);
  for (const path of stuck) {
    if (!look(bytes(path))) continue;
    const shelf = newShelf(agentFolder, basename(home));
    moveWithParent(root, path, letters(shelf));
    shelves.push(shelf);
  }
  const names = toKeep.slice(0, MOST_NAMED).map((path) => path.toString().slice(tree.length + 1));
  const more = toKeep.length > MOST_NAMED ? `, and ${toKeep.length - MOST_NAMED} more` : '';
  return [
    `Kept what was written on the board in ${shelves.join(' and ')}: ${names.join(', ')}${more}. ` +
      `${keptFolder(agentFolder)} holds ${formatBytes(await keptBytes(agentFolder))}, which only you delete.`,
  ];
}
