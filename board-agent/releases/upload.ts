// The board's side of an upload. One long call does the work; short calls and a raw channel feed it.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { Exit, MossError, refuse } from '../../shared/error.ts';
import type { ManifestBatch__Output } from '../../shared/generated/moss/board/v1/ManifestBatch.ts';
import type { UploadEvent } from '../../shared/generated/moss/board/v1/UploadEvent.ts';
import { digestOf, flawIn, MAX_ENTRIES, type ManifestEntry } from '../../shared/manifest.ts';
import { ACKNOWLEDGED_BYTES } from '../../shared/release-wire.ts';
import type { Store } from './store.ts';

const UUID_LENGTH = 36;

/** What a sync or a deploy can ask of the host while it runs. */
export interface Caller {
  /** Aborts when the host has left. */
  signal: AbortSignal;
  tell: (event: UploadEvent) => void;
}

/** Events are named `manifest ID` and `content ID`. */
const arrivals = new EventEmitter();

function deliver(what: 'manifest' | 'content', id: string, value: unknown): void {
  if (arrivals.emit(`${what} ${id}`, value)) return;
  throw new MossError(Exit.device, 'The board has given up this upload.', { next: 'Run it again.' });
}

export async function takeManifest(batches: AsyncIterable<ManifestBatch__Output>): Promise<void> {
  const entries: ManifestEntry[] = [];
  let [id, digest] = ['', ''];
  for await (const batch of batches) {
    ({ upload: id, digest } = batch);
    if (entries.push(...batch.entries) > MAX_ENTRIES) throw new Error('The manifest is too long.');
  }
  const flaw = digestOf(entries) === digest ? flawIn(entries) : 'it does not match its digest';
  if (flaw !== undefined) refuse(`The board refused the manifest: ${flaw}.`);
  deliver('manifest', id, { entries, digest });
}

export function takeContent(id: string, data: Buffer): void {
  deliver('content', id, [data]);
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

async function* acknowledging(socket: Socket): AsyncGenerator<Buffer> {
  let owed = 0;
  for await (const chunk of socket) {
    yield chunk;
    for (owed += chunk.length; owed >= ACKNOWLEDGED_BYTES; owed -= ACKNOWLEDGED_BYTES) socket.write('.');
  }
}

async function arrival<Value>(what: 'manifest' | 'content', id: string, signal: AbortSignal): Promise<Value> {
  const [value] = await once(arrivals, `${what} ${id}`, { signal });
  return value;
}

interface Manifest {
  entries: ManifestEntry[];
  digest: string;
}

export interface Upload extends Manifest {
  /** Gets these files' content from the host into the store. */
  fetch: (wanted: ManifestEntry[], store: Store) => Promise<void>;
}

export async function beginUpload({ signal, tell }: Caller): Promise<Upload> {
  const id = randomUUID();
  tell({ upload: id });
  const { entries, digest } = await arrival<Manifest>('manifest', id, signal);

  async function fetch(wanted: ManifestEntry[], store: Store): Promise<void> {
    if (wanted.length === 0) return;
    const asked = new Set(wanted);
    tell({ wanted: { entries: entries.flatMap((entry, index) => (asked.has(entry) ? [index] : [])) } });
    const source = await arrival<Socket | Buffer[]>('content', id, signal);
    // The call's end closes the raw channel, which would not notice a link that has gone silent.
    await store.receive(
      wanted,
      Array.isArray(source) ? source : acknowledging(addAbortSignal(signal, source)),
    );
  }

  return { entries, digest, fetch };
}

/** The entries whose content the board lacks, each content once, in the manifest's order. */
export async function lacking(
  files: ManifestEntry[],
  isAtHand: (entry: ManifestEntry) => Promise<boolean>,
): Promise<ManifestEntry[]> {
  const seen = new Set<string>();
  const wanted: ManifestEntry[] = [];
  for (const entry of files) {
    if (seen.has(entry.content)) continue;
    seen.add(entry.content);
    if (!(await isAtHand(entry))) wanted.push(entry);
  }
  return wanted;
}
