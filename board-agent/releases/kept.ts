// moss deletes only what it made. Whatever else is in its way moves to kept/NAME/N/, where it stays,
// unless it is the output of a check's run that later runs have superseded.
import { chmodSync, mkdirSync, renameSync, type Stats } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { hasCode } from '../../shared/error.ts';
import { breathe } from '../../shared/hashing.ts';
import { formatBytes } from '../../shared/size.ts';
import { namesIn } from '../proc.ts';
import { linkEqualFiles } from './equal-files.ts';
import { boundOutputs } from './outputs.ts';
import { canList, childrenIn, childrenOf, look, remove, type Paths } from './tree.ts';

const MOST_NAMED = 5;

/**
 * A folder is deleted only once it is empty, and never if its answer is `stay`. An `output` is what a check's run
 * wrote: it is kept too, but not for ever.
 */
export type Fate = 'stay' | 'delete' | 'keep' | 'output';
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

export function keptBytes(agentFolder: string): Promise<number> {
  return linkEqualFiles(keptFolder(agentFolder), []);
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
  intact: Paths,
): Promise<{ toKeep: Buffer[]; hasStayers: boolean }> {
  const toKeep: Buffer[] = [];
  let hasStayers = false;
  const except = { has: (path: string) => intact.has(path) && (hasStayers = true) };
  for (const [name, child] of childrenIn(tree, folder, except)) {
    await breathe();
    const stats = look(child);
    if (!stats) continue;
    let fate = await judge(name, stats);
    if (stats.isDirectory()) {
      unlock(child, stats);
      const inner = canList(child) ? await sift(tree, child, judge, intact) : undefined;
      if (inner?.hasStayers) fate = 'stay';
      if (fate !== 'stay') fate = inner?.toKeep.length === 0 ? 'delete' : 'keep';
      else for (const path of inner?.toKeep ?? []) toKeep.push(path);
    } else if (fate === 'keep' && (stats.isSocket() || stats.isFIFO())) fate = 'delete';
    if (fate === 'stay') hasStayers = true;
    else if (fate === 'keep' || !(await remove(child).then(() => true, isDenied)))
      toKeep.push(Buffer.from(child));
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

/** Gives the new shelves, and a sentence that says what is on them. */
async function shelve(
  home: string,
  tree: string,
  toKeep: Buffer[],
  ending: string,
): Promise<{ shelves: string[]; note: string }> {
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
  const keptNow = await linkEqualFiles(keptFolder(agentFolder), shelves);
  const note =
    `Kept what was written on the board in ${shelves.join(' and ')}: ${names.join(', ')}${more}. ` +
    `${keptFolder(agentFolder)} holds ${formatBytes(keptNow)}; ${ending}.`;
  return { shelves, note };
}

/**
 * Takes all out of a tree that is not `intact` and that the judge does not let stay. `home` is the folder of its app
 * or check. Gives sentences that say what was kept and where, and what went to make room.
 */
export async function clearOut(
  home: string,
  tree: string,
  judge: Judge,
  intact: Paths = new Set(),
): Promise<string[]> {
  if (!look(tree)?.isDirectory()) return [];
  unlock(tree);
  const notes: string[] = [];
  let hasOutputs = false;
  // Outputs get a shelf of their own, so that deleting it takes nothing of a person's.
  async function butOutputs(path: string, stats: Stats): Promise<Fate> {
    const fate = await judge(path, stats);
    if (fate !== 'output') return fate;
    hasOutputs ||= !stats.isDirectory();
    return stats.isDirectory() ? 'keep' : 'stay';
  }
  async function onlyOutputs(path: string, stats: Stats): Promise<Fate> {
    const fate = await judge(path, stats);
    if (fate === 'output') return 'keep';
    return fate === 'keep' && !stats.isDirectory() ? 'stay' : fate;
  }
  const { toKeep } = await sift(tree, tree, butOutputs, intact);
  if (toKeep.length > 0) notes.push((await shelve(home, tree, toKeep, 'only you delete these')).note);
  const outputs = hasOutputs ? (await sift(tree, tree, onlyOutputs, intact)).toKeep : [];
  if (outputs.length === 0) return notes;
  const { shelves, note } = await shelve(
    home,
    tree,
    outputs,
    "a run's outputs may go once later runs supersede them",
  );
  const agentFolder = dirname(dirname(home));
  const names = shelves.map((shelf) => relative(keptFolder(agentFolder), shelf));
  return [...notes, note, ...(await boundOutputs(agentFolder, names))];
}
