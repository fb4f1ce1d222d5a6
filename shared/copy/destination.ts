// What a copy does to the disk that it lands on. It writes only inside folders that it has seen to be no links.
import type { Hash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Exit, hasCode, MossError } from '../error.ts';
import type { CopyHeld } from '../generated/moss/board/v1/CopyHeld.ts';
import { breathe } from '../hashing.ts';
import { formatBytes } from '../size.ts';
import { emptyPrefix, markOf, prefixesOf, prefixOf, type Prefix } from '../transfer/prefixes.ts';
import { outOfOrder } from './channel.ts';
import { Drafts, flushDrafts } from './drafts.ts';
import { glimpseOf } from './glimpse.ts';
import { isStorable, type Landing } from './landing.ts';
import { cannot, type Entry, firstOf, type Outcome, type Side, TOP, where } from './side.ts';

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;

const LARGE_BYTES = 16 * 2 ** 20;

interface Place {
  entry: Entry;
  path: string;
  /** Who owns the file that is there now. */
  owner?: [uid: number, gid: number];
  isCompared?: boolean;
  /** Of the draft that an earlier try left. */
  part?: Prefix[];
}

interface Draft {
  place: Place;
  draft: string;
  fd: number;
  disk: number;
  size: number;
  hash: Hash;
  /** A disk reports a failed write only once. */
  failure?: unknown;
}

/** FAT has no modes or owners, and another user's folder keeps its own. The content is what counts. */
function ifAllowed(change: () => void): void {
  try {
    change();
  } catch (error) {
    if (!hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS', 'EINVAL')) throw error;
  }
}

/** Set-user-id and its like are never taken from another machine. */
function stamp(path: string, { kind, mode, modifiedAt }: Entry): void {
  // Node reads a negative number as "now", and takes a Date at its word.
  const time = modifiedAt < 0 ? new Date(modifiedAt) : modifiedAt / 1000;
  ifAllowed(() => fs.lutimesSync(path, new Date(), time));
  if (kind !== 'link') ifAllowed(() => fs.chmodSync(path, mode & 0o777));
}

export class Destination {
  readonly #landing: Landing;
  readonly #side: Side;
  readonly #signal: AbortSignal;
  readonly #drafts = new Drafts();
  /** By entry. One that cannot be stored has none, and nor has anything inside it. */
  readonly #places: (Place | undefined)[] = [];
  /** By the path in one letter case. */
  readonly #taken = new Map<string, Place[]>();
  readonly #problems: string[] = [];
  readonly #counts = { files: 0, unchanged: 0, bytes: 0 };
  #open: Draft | undefined;
  #whole: Draft[] = [];
  #settling: Promise<void> | undefined;
  #flushing: Promise<void> | undefined;
  #fullDisk: MossError | undefined;

  constructor(landing: Landing, side: Side, signal: AbortSignal) {
    this.#landing = landing;
    this.#side = side;
    this.#signal = signal;
  }

  /** Takes the entries in order. Makes a folder; for a file, says what is here of it already. */
  async prepare(entry: Entry): Promise<CopyHeld | undefined> {
    const index = this.#places.push(undefined) - 1;
    const refused = entry.kind === 'file' ? { entry: index, refused: true } : undefined;
    const folder = entry.parent === TOP ? this.#landing.path : this.#places[entry.parent]?.path;
    if (folder === undefined) return refused;
    const isRenamed = entry.parent === TOP && this.#landing.kind === 'as';
    const place: Place = { entry, path: isRenamed ? folder : join(folder, entry.name) };
    try {
      if (!isRenamed && !isStorable(entry.name)) {
        this.#problems.push(`Cannot write ${entry.name} in ${folder}: Windows does not allow that name.`);
        return refused;
      }
      const old = fs.lstatSync(place.path, { throwIfNoEntry: false });
      const obstacle = this.#obstacleTo(place, old);
      if (obstacle) {
        this.#problems.push(`Cannot write ${place.path} ${where(this.#side)}: ${obstacle}.`);
        return refused;
      }
      if (entry.kind === 'folder') this.#makeFolder(place, old);
      const held = entry.kind === 'file' ? await this.#survey(place, old) : undefined;
      this.#places[index] = place;
      return held && { ...held, entry: index };
    } catch (error) {
      this.#report(place, error);
      this.#throwIfFull();
      return refused;
    }
  }

  /** The file is here already, and gets only its mode and time. */
  keep(index: number): void {
    const place = this.#take(index);
    if (!place.isCompared) throw outOfOrder('no content for a file that is not here');
    this.#attempt(place, () => {
      if (place.part) fs.rmSync(this.#drafts.pathFor(place.path), { force: true });
      stamp(place.path, place.entry);
      this.#count(place.entry.size, true);
    });
  }

  begin(index: number, offset: number): void {
    const place = this.#take(index);
    const { part } = place;
    const kept = offset > 0 ? part?.find(({ length }) => length === offset) : emptyPrefix();
    if (this.#open || !kept) throw outOfOrder('a file out of turn');
    const draft = this.#drafts.pathFor(place.path);
    this.#attempt(place, () => {
      if (part && offset === 0) fs.rmSync(draft, { force: true });
      const fd = fs.openSync(draft, O_WRONLY | (offset > 0 ? O_NOFOLLOW : O_CREAT | O_EXCL), 0o600);
      this.#open = { place, draft, fd, hash: kept.hash, size: offset, disk: fs.fstatSync(fd).dev };
      if (offset > 0) fs.ftruncateSync(fd, offset);
    });
  }

  /** The rest of a file that could not be written is let go by. */
  write(data: Buffer): void {
    const open = this.#open;
    if (!open) return;
    const isWritten = this.#attempt(open.place, () => {
      // A later try takes a draft over by renaming it, and must be its only writer from then on.
      if (open.size > 0 && !fs.existsSync(open.draft)) {
        throw new MossError(Exit.failed, `Another copy is writing ${open.place.path} ${where(this.#side)}.`);
      }
      for (let at = 0; at < data.length;)
        at += fs.writeSync(open.fd, data, at, data.length - at, open.size + at);
      open.hash.update(data);
      open.size += data.length;
    });
    if (!isWritten) return this.end(undefined);
    // The disk works while the link does, so that little is left to wait for at the end.
    if (open.size % LARGE_BYTES < data.length) this.#flushing ??= this.#flushEarly(open);
  }

  /** Without a digest, the file is given up. */
  end(sha256: Buffer | undefined): void {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    const isClosed = this.#attempt(open.place, () => fs.closeSync(open.fd));
    if (isClosed && sha256?.equals(open.hash.digest())) {
      this.#whole.push(open);
      this.#settling ??= this.#settle();
      return;
    }
    if (isClosed && sha256) this.#problems.push(`${open.place.path} arrived damaged, and was not stored.`);
    fs.rmSync(open.draft, { force: true });
  }

  /** However the copy ends: whole files get their names, and half of one stays as a draft for the next try. */
  async close(): Promise<void> {
    if (this.#open) fs.closeSync(this.#open.fd);
    this.#open = undefined;
    await this.#settling;
  }

  /** Links come last, so that nothing is written through one. Then folders, whose times each write has changed. */
  async finish(): Promise<Outcome> {
    await this.close();
    this.#throwIfFull();
    const places = this.#places.filter((place) => place !== undefined);
    for (const place of places.filter(({ entry }) => entry.kind === 'link')) {
      this.#attempt(place, () => this.#makeLink(place));
      await breathe();
    }
    for (const place of places.toReversed()) {
      if (place.entry.kind !== 'folder' || this.#isGiven(place)) continue;
      this.#attempt(place, () => stamp(place.path, place.entry));
      await breathe();
    }
    return { ...this.#counts, path: this.#landing.path, problems: firstOf(this.#problems), skipped: [] };
  }

  /** The folder that the user gave, when it takes another's contents. It keeps its own mode. */
  #isGiven({ path }: Place): boolean {
    return this.#landing.kind === 'into' && path === this.#landing.path;
  }

  #obstacleTo(place: Place, old: fs.Stats | undefined): string | undefined {
    const { entry, path } = place;
    const folded = path.normalize().toLowerCase();
    const alike = this.#taken.get(folded) ?? [];
    for (const other of alike) {
      if (other.entry.kind === 'folder' && entry.kind === 'folder') continue;
      if (other.path === path) return 'two of the sources have that name';
      if (this.#drafts.foldsCase(dirname(path))) return `that disk cannot tell it from ${other.path}`;
    }
    this.#taken.set(folded, [...alike, place]);
    if (!old) return undefined;
    if (old.isDirectory()) return entry.kind === 'folder' ? undefined : 'a folder has that name';
    if (!old.isFile() && !old.isSymbolicLink()) return 'it is a device, socket or pipe';
    return entry.kind === 'folder' ? `a ${old.isFile() ? 'file' : 'link'} has that folder's name` : undefined;
  }

  #makeFolder(place: Place, old: fs.Stats | undefined): void {
    const landing = this.#landing;
    if (old) {
      // A read-only folder from an earlier copy has to take files, and gets its mode back at the end.
      const isShut = (old.mode & 0o700) !== 0o700 && !this.#isGiven(place);
      return isShut ? ifAllowed(() => fs.chmodSync(place.path, old.mode | 0o700)) : undefined;
    }
    if (place.entry.parent === TOP && landing.kind === 'as' && landing.marker)
      fs.closeSync(fs.openSync(landing.marker, O_WRONLY | O_CREAT | O_NOFOLLOW, 0o600));
    fs.mkdirSync(place.path, (place.entry.mode & 0o777) | 0o700);
  }

  async #survey(place: Place, old: fs.Stats | undefined): Promise<CopyHeld | undefined> {
    const { entry, path } = place;
    if (old?.isFile()) place.owner = [old.uid, old.gid];
    const isAlike = old?.isFile() && old.size === entry.size && glimpseOf(path, old.size) === entry.glimpse;
    const whole = isAlike ? await this.#read(path, entry.size, prefixOf) : undefined;
    place.isCompared = whole !== undefined;
    const size = this.#drafts.claim(path);
    const part = size > 0 ? await this.#read(this.#drafts.pathFor(path), size, prefixesOf) : undefined;
    if (part) place.part = part;
    else if (size > 0) fs.rmSync(this.#drafts.pathFor(path));
    if (!whole) this.#needRoom(place);
    return (whole ?? part) && { whole: whole?.hash.digest(), prefixes: part?.map(markOf) };
  }

  /** Refuses a large file before it travels, and before it fills a disk that other programs need. */
  #needRoom({ entry, path, part }: Place): void {
    const bytes = entry.size - (part?.at(-1)?.length ?? 0);
    if (bytes < LARGE_BYTES) return;
    fs.accessSync(dirname(path), fs.constants.W_OK);
    const { bavail, bfree, blocks, bsize } = fs.statfsSync(dirname(path));
    const free = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
    if (blocks === 0 || bytes <= free) return;
    const need = `it needs ${formatBytes(bytes)}, and ${formatBytes(free)} are free`;
    throw this.#noRoom(`There is no room for ${path} ${where(this.#side)}: ${need}.`);
  }

  /** Undefined for a file that may be replaced but not read. */
  async #read<Hashed>(
    path: string,
    size: number,
    hash: (fd: number, size: number, signal: AbortSignal) => Promise<Hashed>,
  ): Promise<Hashed | undefined> {
    let fd: number | undefined;
    try {
      fd = fs.openSync(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
      return await hash(fd, size, this.#signal);
    } catch (error) {
      if (hasCode(error, 'EACCES')) return undefined;
      throw error;
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
    }
  }

  /** Each file comes once. */
  #take(index: number): Place {
    const place = this.#places[index];
    if (place?.entry.kind !== 'file') throw outOfOrder('a file that is not on its list');
    this.#places[index] = undefined;
    return place;
  }

  async #flushEarly(open: Draft): Promise<void> {
    const failed = await flushDrafts([open]);
    open.failure ??= failed.get(open.draft);
    this.#flushing = undefined;
  }

  /** Files that become whole during one flush share the next. */
  async #settle(): Promise<void> {
    while (this.#whole.length > 0) {
      const batch = this.#whole;
      this.#whole = [];
      const failed = await flushDrafts(batch);
      await this.#flushing;
      for (const { place, draft, size, failure = failed.get(draft) } of batch) {
        try {
          if (failure) throw failure;
          const { owner } = place;
          if (owner) ifAllowed(() => fs.chownSync(draft, ...owner));
          stamp(draft, place.entry);
          fs.renameSync(draft, place.path);
          this.#count(size, false);
        } catch (error) {
          this.#report(place, error);
          await fs.promises.unlink(draft).catch(() => {});
        }
        await breathe();
      }
    }
    this.#settling = undefined;
  }

  #makeLink({ entry, path }: Place): void {
    if (/^$|\0/.test(entry.target)) throw outOfOrder('a link that leads nowhere');
    const old = fs.lstatSync(path, { throwIfNoEntry: false });
    const isSame = old?.isSymbolicLink() === true && fs.readlinkSync(path) === entry.target;
    if (!isSame) {
      const draft = this.#drafts.pathFor(path);
      fs.symlinkSync(entry.target, old ? draft : path);
      if (old) fs.renameSync(draft, path);
    }
    stamp(path, entry);
    this.#count(0, isSame);
  }

  #count(bytes: number, isUnchanged: boolean): void {
    this.#counts.files++;
    this.#counts.bytes += bytes;
    if (isUnchanged) this.#counts.unchanged++;
  }

  /** As with cp, one file that cannot be written does not stop the others. A full disk does. */
  #attempt(place: Place, change: () => void): boolean {
    try {
      change();
      return true;
    } catch (error) {
      this.#report(place, error);
      return false;
    } finally {
      this.#throwIfFull();
    }
  }

  #report({ path }: Place, error: unknown): void {
    const text = cannot(this.#side, 'write', path, error);
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) return void this.#problems.push(text);
    this.#fullDisk ??= this.#noRoom(text);
  }

  #noRoom(text: string): MossError {
    return new MossError(this.#side.isBoard ? Exit.device : Exit.unproven, text, {
      next: 'Make room there, and run the same command again. It goes on where it stopped.',
    });
  }

  #throwIfFull(): void {
    if (this.#fullDisk) throw this.#fullDisk;
  }
}
