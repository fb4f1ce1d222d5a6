// The host's side of an upload: it answers what the board's long call asks for. See proto/releases.proto.
import { addAbortSignal } from 'node:stream';
import { hasCode } from '../../../shared/error.ts';
import type { ManifestBatch } from '../../../shared/generated/moss/board/v1/ManifestBatch.ts';
import type { UploadEvent__Output as UploadEvent } from '../../../shared/generated/moss/board/v1/UploadEvent.ts';
import { piecesOf } from '../../../shared/hashing.ts';
import { changedOnTheWay, sizeOf, type ManifestEntry } from '../../../shared/manifest.ts';
import { CONTENT_CHANNEL, Releases } from '../../../shared/release-wire.ts';
import type { Board, Method } from '../link/board.ts';
import { LinkError } from '../link/transport.ts';
import { type Build, fileIn } from './build.ts';
import { sendPaced } from './pacing.ts';

/** A path and a link's target take up to 4 KiB each, so a batch stays under gRPC's 4 MiB. */
const BATCH_ENTRIES = 400;
/** Up to here, opening a second channel would cost more than it saves. */
const LITTLE_BYTES = 256 * 1024;

export type UploadProgress =
  | { type: 'sending'; sentBytes: number; totalBytes: number }
  | { type: 'step'; text: string };

export interface UploadOptions {
  signal?: AbortSignal;
  onProgress?: (progress: UploadProgress) => void;
  /** For what the user must learn even if the upload fails, such as where the board kept their files. */
  onNote?: (text: string) => void;
}

/** What had to travel. */
export interface Sent {
  sentFiles: number;
  sentBytes: number;
}

function* batchesOf(upload: string, { entries, digest }: Build): Generator<ManifestBatch> {
  for (let at = 0; at === 0 || at < entries.length; at += BATCH_ENTRIES) {
    yield { upload, digest, entries: entries.slice(at, at + BATCH_ENTRIES) };
  }
}

/** Exactly as many bytes as the scan found. Whether they are the same bytes, the board's hash decides. */
function* bytesOf(build: Build, entry: ManifestEntry): Generator<Buffer> {
  let left = entry.size;
  try {
    for (const piece of piecesOf(fileIn(build, entry.path))) {
      left -= piece.length;
      if (left < 0) break;
      yield Buffer.from(piece);
    }
  } catch (error) {
    throw hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR') ? changedOnTheWay(entry.path) : error;
  }
  if (left !== 0) throw changedOnTheWay(entry.path);
}

/** Small files are joined, since each write costs an SSH packet. There is always a last chunk. */
function* chunksOf(build: Build, wanted: ManifestEntry[]): Generator<Buffer> {
  let [pieces, size]: [Buffer[], number] = [[], 0];
  for (const entry of wanted) {
    for (const piece of bytesOf(build, entry)) {
      if (size >= LITTLE_BYTES) {
        yield joined(pieces);
        [pieces, size] = [[], 0];
      }
      pieces.push(piece);
      size += piece.length;
    }
  }
  yield joined(pieces);
}

function joined(pieces: Buffer[]): Buffer {
  return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
}

async function sendContent(
  board: Board,
  upload: string,
  chunks: Iterable<Buffer>,
  totalBytes: number,
  { signal, onProgress }: UploadOptions & { signal: AbortSignal },
): Promise<void> {
  let sentBytes = 0;
  const onSent = (bytes: number): void =>
    onProgress?.({ type: 'sending', sentBytes: (sentBytes += bytes), totalBytes });
  if (totalBytes <= LITTLE_BYTES) {
    await board.call(Releases.SendContent, { upload, data: Buffer.concat([...chunks]) }, { signal });
    return onSent(totalBytes);
  }
  const channel = addAbortSignal(signal, await board.raw(CONTENT_CHANNEL, { signal }));
  channel.write(upload);
  await sendPaced(channel, chunks, onSent, signal);
}

/** Follows one of the board's long calls to its last event, and sends it the build where it asks for one. */
export async function converse<Request>(
  board: Board,
  method: Method<Request, UploadEvent>,
  request: Request,
  build: Build,
  { signal: outer, onProgress, onNote }: UploadOptions,
): Promise<{ outcome: UploadEvent } & Sent> {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, ...(outer ? [outer] : [])]);
  const sent = { sentFiles: 0, sentBytes: 0 };
  let upload = '';
  try {
    for await (const event of board.stream(method, request, { signal })) {
      if (event.upload !== undefined) {
        upload = event.upload;
        await board.upload(Releases.SendManifest, batchesOf(upload, build), { signal });
      } else if (event.wanted) {
        const wanted = event.wanted.entries.flatMap((index) => build.entries[index] ?? []);
        sent.sentFiles = wanted.length;
        sent.sentBytes = sizeOf(wanted);
        // Not awaited: this loop must go on listening, to learn of a refusal or a lost link.
        sendContent(board, upload, chunksOf(build, wanted), sent.sentBytes, {
          signal,
          onProgress,
        }).catch((error: unknown) => over.abort(error));
      } else if (event.step !== undefined) {
        onProgress?.({ type: 'step', text: event.step });
      } else if (event.note !== undefined) {
        onNote?.(event.note);
      } else {
        return { outcome: event, ...sent };
      }
    }
    throw new LinkError(`${board.id} gave no outcome.`, { next: `moss device test ${board.id}` });
  } finally {
    over.abort();
  }
}
