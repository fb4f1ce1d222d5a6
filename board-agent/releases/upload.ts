// The board's side of an upload. One long call does the work; short calls and a raw channel feed it.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { Exit, MossError } from '../../shared/error.ts';
import type { BasisBlocks } from '../../shared/generated/moss/board/v1/BasisBlocks.ts';
import type { BasisRequest__Output } from '../../shared/generated/moss/board/v1/BasisRequest.ts';
import type { ManifestBatch__Output } from '../../shared/generated/moss/board/v1/ManifestBatch.ts';
import type { UploadEvent } from '../../shared/generated/moss/board/v1/UploadEvent.ts';
import type { ManifestEntry } from '../../shared/manifest.ts';
import { nameOfPage } from '../../shared/transfer/pages.ts';
import type { Store } from './store.ts';
import type { Basis } from './transfer/basis.ts';
import { fetchContent } from './transfer/content.ts';
import type { EarlyCopies } from './transfer/early-copies.ts';
import { Leftovers } from './transfer/leftovers.ts';
import { readManifest, type Manifest } from './transfer/manifest.ts';

const UUID_LENGTH = 36;

/** What a sync or a deploy can ask of the host while it runs. */
export interface Caller {
  /** Aborts when the host has left. */
  signal: AbortSignal;
  tell: (event: UploadEvent) => void;
}

/** Events are named `manifest ID` and `content ID`. */
const arrivals = new EventEmitter();
/** By upload, while it waits for its manifest; and while it fetches content. */
const knownPages = new Map<string, Buffer[]>();
const offeredBases = new Map<string, Map<number, Basis>>();

function giveUp(): never {
  throw new MossError(Exit.device, 'The board has given up this upload.', { next: 'Run it again.' });
}

function deliver(what: 'manifest' | 'content', id: string, value: unknown): void {
  if (!arrivals.emit(`${what} ${id}`, value)) giveUp();
}

export async function takeManifest(batches: AsyncIterable<ManifestBatch__Output>): Promise<void> {
  const manifest = await readManifest(batches, (id) => knownPages.get(id) ?? giveUp());
  deliver('manifest', manifest.upload, manifest);
}

export function describeBasis(
  { upload, entry }: BasisRequest__Output,
  signal: AbortSignal,
): Promise<BasisBlocks> {
  return offeredBases.get(upload)?.get(entry)?.describe(signal) ?? Promise.resolve({});
}

export function takeContent(id: string, data: Buffer): void {
  deliver('content', id, data);
}

/** Settles when the upload has no more use for the socket. */
export async function takeRawContent(socket: Socket): Promise<void> {
  const closed = new Promise((resolve) => socket.once('close', resolve).once('end', resolve));
  let id: Buffer | null;
  while ((id = socket.read(UUID_LENGTH)) === null) {
    if (!socket.readable) return;
    await Promise.race([once(socket, 'readable'), closed]);
  }
  deliver('content', id.toString(), socket);
  await closed;
}

async function arrival<Value>(what: 'manifest' | 'content', id: string, signal: AbortSignal): Promise<Value> {
  const [value] = await once(arrivals, `${what} ${id}`, { signal });
  return value;
}

async function askForManifest(
  id: string,
  leftovers: Leftovers,
  { signal, tell }: Caller,
): Promise<Omit<Manifest, 'pages'>> {
  const known = leftovers.earlierPages();
  knownPages.set(id, known);
  tell({ upload: { id, knownPages: Buffer.concat(known.map(nameOfPage)) } });
  const { entries, digest, pages } = await arrival<Manifest>('manifest', id, signal).finally(() =>
    knownPages.delete(id),
  );
  leftovers.draftPages(pages, known);
  return { entries, digest };
}

export interface Upload extends Omit<Manifest, 'pages'> {
  /** These files, each with the size of what has yet to arrive of it. What broken uploads left makes way if `fits` says no. */
  toCome: (
    wanted: ManifestEntry[],
    fits: (rest: ManifestEntry[]) => Promise<boolean>,
  ) => Promise<ManifestEntry[]>;
  /** Gets these files' content from the host into the store. */
  fetch: (wanted: ManifestEntry[], store: Store, copies?: EarlyCopies) => Promise<void>;
}

/** `home` is the app's or the check's, whose lock is held. `tree` is where its last upload was laid out. */
export async function beginUpload(
  { signal, tell }: Caller,
  { home, tree }: { home: string; tree: string },
): Promise<Upload> {
  const [id, leftovers] = [randomUUID(), new Leftovers(home)];
  const { entries, digest } = await askForManifest(id, leftovers, { signal, tell });
  const earlier = { pages: () => leftovers.earlierPages(), tree };

  async function toCome(
    wanted: ManifestEntry[],
    fits: (rest: ManifestEntry[]) => Promise<boolean>,
  ): Promise<ManifestEntry[]> {
    const parts = await leftovers.keepParts(wanted);
    const rest = wanted.map((entry) => {
      const held = parts.get(entry.content);
      return held === undefined ? entry : { ...entry, size: entry.size - held };
    });
    await leftovers.dropOtherParts();
    if (!(await fits(rest))) await leftovers.dropOtherParts(0);
    return rest;
  }

  async function content(): Promise<Buffer | Socket> {
    const source = await arrival<Socket | Buffer>('content', id, signal);
    // The call's end closes the raw channel, which would not notice a link that has gone silent.
    return Buffer.isBuffer(source) ? source : addAbortSignal(signal, source);
  }

  async function fetch(wanted: ManifestEntry[], store: Store, copies?: EarlyCopies): Promise<void> {
    const transfer = {
      signal,
      tell,
      entries,
      earlier,
      leftovers,
      content,
      copies,
      bases: new Map<number, Basis>(),
    };
    offeredBases.set(id, transfer.bases);
    await leftovers
      .whileBusy(() => fetchContent(transfer, wanted, store))
      .finally(() => offeredBases.delete(id));
    leftovers.keepPages();
  }

  return { entries, digest, toCome, fetch };
}
