// The bound on kept/. It applies only to shelves that hold what a check's runs wrote, and that later runs superseded.
import { hash } from 'node:crypto';
import { statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatBytes } from '../../shared/size.ts';
import { takeLock } from '../lock.ts';
import { whenFreed } from './freeing.ts';
import { readStored, writeStored } from './stored.ts';
import { look, remove, under } from './tree.ts';

const MOST_BYTES = 1e9;
/** Of the room that there would be without them. */
const MOST_SHARE = 0.1;
const MOST_SHELVES = 200;
const BLOCK_BYTES = 4096;

interface Shelf {
  /** `KEY/N`, in kept/. */
  name: string;
  /** What it added to the disk. */
  bytes: number;
  /** Stands for its files' names without their digits, so that one check's outputs are alike from any workspace. */
  shape: string;
  /** Stands for its files' names, sizes and times. A shelf that someone has changed is theirs. */
  stamp: string;
}

async function describe(agentFolder: string, name: string): Promise<Shelf> {
  const shapes = new Set<string>();
  const stamps: string[] = [];
  let bytes = 0;
  for await (const [path, { size, mtimeMs, nlink }] of under(join(agentFolder, 'kept', name))) {
    shapes.add(path.replaceAll(/\d+/g, '0'));
    stamps.push(`${path} ${size} ${mtimeMs}`);
    bytes += nlink === 1 ? Math.max(size, BLOCK_BYTES) : BLOCK_BYTES;
  }
  const sumOf = (lines: Iterable<string>): string =>
    hash('sha256', [...lines].toSorted().join('\0')).slice(0, 16);
  return { name, bytes, shape: sumOf(shapes), stamp: sumOf(stamps) };
}

/** By a later run of its check or, once the check's folder is gone, by like files from another folder. */
function isSuperseded(agentFolder: string, { name, shape }: Shelf, later: Shelf[]): boolean {
  if (later.some((it) => dirname(it.name) === dirname(name))) return true;
  return later.some((it) => it.shape === shape) && !look(join(agentFolder, 'checks', dirname(name), 'files'));
}

function shelvesIn(file: string): Shelf[] {
  try {
    return readStored<{ oldestFirst: Shelf[] }>(file)?.oldestFirst ?? [];
  } catch {
    // A shelf that is not on record is never deleted.
    return [];
  }
}

/**
 * Puts new shelves of outputs on record, and deletes superseded ones, oldest first, while they are past the bound or
 * fewer than `neededBytes` are free. Gives a sentence on what went, if anything did.
 */
export async function boundOutputs(agentFolder: string, added: string[], neededBytes = 0): Promise<string[]> {
  const file = join(agentFolder, 'checks', '.outputs.json');
  const freeBytes = async (): Promise<number> => {
    await whenFreed();
    const { bavail, bsize } = statfsSync(agentFolder);
    return bavail * bsize;
  };
  const release = await takeLock(`prune ${file}`);
  try {
    const shelves = shelvesIn(file).filter(
      ({ name }) => !added.includes(name) && look(join(agentFolder, 'kept', name)),
    );
    for (const name of added) shelves.push(await describe(agentFolder, name));
    const old = shelves.filter((shelf, at) => isSuperseded(agentFolder, shelf, shelves.slice(at + 1)));
    let bytes = old.reduce((sum, shelf) => sum + shelf.bytes, 0);
    const bound = Math.min(MOST_BYTES, ((await freeBytes()) + bytes) * MOST_SHARE);
    const gone: string[] = [];
    for (const [at, shelf] of old.entries()) {
      if (bytes <= bound && old.length - at <= MOST_SHELVES && (await freeBytes()) >= neededBytes) break;
      const path = join(agentFolder, 'kept', shelf.name);
      bytes -= shelf.bytes;
      shelves.splice(shelves.indexOf(shelf), 1);
      if ((await describe(agentFolder, shelf.name)).stamp !== shelf.stamp) continue;
      // What a workload wrote with sudo may not be ours to delete.
      await remove(path).then(
        () => gone.push(path),
        () => {},
      );
    }
    if (added.length + old.length > 0) await writeStored(file, { oldestFirst: shelves });
    if (gone.length === 0) return [];
    const more = gone.length > 3 ? `, and ${gone.length - 3} more` : '';
    const why =
      neededBytes > 0
        ? 'the disk is short of room'
        : `they are held to ${formatBytes(bound)} and ${MOST_SHELVES} runs`;
    return [
      `Deleted outputs of check runs that later runs superseded, as ${why}: ${gone.slice(0, 3).join(', ')}${more}.`,
    ];
  } finally {
    release();
  }
}
