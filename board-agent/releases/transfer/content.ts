// Gets the wanted files from the host into the store, building on whatever the board has of them.
import type { Socket } from 'node:net';
import { hasCode } from '../../../shared/error.ts';
import type { ContentOffer } from '../../../shared/generated/moss/board/v1/ContentOffer.ts';
import type { UploadEvent } from '../../../shared/generated/moss/board/v1/UploadEvent.ts';
import { breathe } from '../../../shared/hashing.ts';
import { changedOnTheWay, type ManifestEntry } from '../../../shared/manifest.ts';
import { formatBytes } from '../../../shared/size.ts';
import { markOf, type Prefix } from '../../../shared/transfer/prefixes.ts';
import type { Store } from '../store.ts';
import { look, remove } from '../tree.ts';
import { assemble, prefixesIn } from './assembly.ts';
import { Basis, basisFinder, LEAST_BASIS_BYTES, samplesOf, type Earlier } from './basis.ts';
import type { EarlyCopies } from './early-copies.ts';
import { Bodies, Inflow } from './inflow.ts';
import type { Leftovers } from './leftovers.ts';

/** A smaller part is resumed without a word. */
const NOTABLE_BYTES = 2 ** 20;

export interface Transfer {
  signal: AbortSignal;
  tell: (event: UploadEvent) => void;
  entries: ManifestEntry[];
  earlier: Omit<Earlier, 'pathOf'>;
  leftovers: Leftovers;
  /** Those on offer, by position in the manifest. The host asks for their blocks. */
  bases: Map<number, Basis>;
  copies?: EarlyCopies;
  /** What the host sends next. */
  content: () => Promise<Buffer | Socket>;
}

interface Wanted {
  entry: ManifestEntry;
  index: number;
  prefixes?: Prefix[];
}

async function makeOffers(transfer: Transfer, files: Wanted[], store: Store): Promise<void> {
  const { signal, tell, entries, earlier, leftovers, bases } = transfer;
  const parts = await leftovers.keepParts(files.map(({ entry }) => entry));
  let basisFor: ReturnType<typeof basisFinder> | undefined;
  for (const file of files) {
    const { entry, index } = file;
    const offer: ContentOffer = { entry: index };
    const partBytes = parts.get(entry.content) ?? 0;
    if (partBytes >= NOTABLE_BYTES)
      tell({ step: `Resuming ${entry.path} at ${formatBytes(partBytes)} of ${formatBytes(entry.size)}` });
    if (partBytes > 0) {
      file.prefixes = await prefixesIn(leftovers.partOf(entry), partBytes, signal);
      offer.prefixes = file.prefixes.map(markOf);
    }
    if (entry.size >= LEAST_BASIS_BYTES) {
      basisFor ??= basisFinder({ ...earlier, pathOf: (old) => store.pathOf(old) }, entries);
      const path = basisFor(entry);
      offer.samples = path === undefined ? undefined : samplesOf(path);
      if (path !== undefined && offer.samples) bases.set(index, new Basis(path));
      await breathe(signal);
    }
    if (offer.prefixes || offer.samples) tell({ offer: { ...offer, hasBasis: bases.has(index) } });
  }
}

/** Gives the files that were built on an offer and came out wrong. */
async function receive(
  transfer: Transfer,
  files: Wanted[],
  store: Store,
  isLastTry = false,
): Promise<Wanted[]> {
  const { signal, tell, leftovers, bases, copies } = transfer;
  leftovers.makeFolder();
  tell({ wanted: { entries: files.map(({ index }) => index) } });
  const bodies = new Bodies(new Inflow(await transfer.content()));
  const spoilt: Wanted[] = [];
  for (const { entry, index, prefixes } of files) {
    const [part, basis] = [leftovers.partOf(entry), bases.get(index)];
    const sha256 = await assemble(part, entry, { bodies, basis, prefixes, copies }, signal).catch(
      async (error: unknown) => {
        copies?.end(false);
        // A full disk needs its room back more than the next upload needs the part.
        if (hasCode(error, 'ENOSPC', 'EDQUOT')) await remove(part);
        throw error;
      },
    );
    copies?.end(sha256 === entry.content);
    const wasOffered = basis?.wasDescribed === true || prefixes !== undefined;
    basis?.close();
    bases.delete(index);
    // A large part is there long enough for someone to clear it away.
    const isGone = entry.size >= LEAST_BASIS_BYTES && look(part)?.size !== entry.size;
    if (sha256 === entry.content && !isGone) {
      store.admit(part, entry);
      continue;
    }
    await remove(part);
    if (isLastTry || (!wasOffered && sha256 !== entry.content)) throw changedOnTheWay(entry.path);
    spoilt.push({ entry, index });
  }
  return spoilt;
}

export async function fetchContent(transfer: Transfer, wanted: ManifestEntry[], store: Store): Promise<void> {
  const asked = new Set(wanted);
  const files = transfer.entries.flatMap((entry, index) => (asked.has(entry) ? [{ entry, index }] : []));
  try {
    await makeOffers(transfer, files, store);
    const spoilt = files.length > 0 ? await receive(transfer, files, store) : [];
    if (spoilt.length > 0) await receive(transfer, spoilt, store, true);
  } finally {
    for (const basis of transfer.bases.values()) basis.close();
    transfer.bases.clear();
  }
}
