// The host's side of an upload: it answers what the board's long call asks for. See proto/releases.proto.
import { addAbortSignal } from 'node:stream';
import type { ContentOffer__Output as Offer } from '../../../shared/generated/moss/board/v1/ContentOffer.ts';
import type { UploadEvent__Output as UploadEvent } from '../../../shared/generated/moss/board/v1/UploadEvent.ts';
import { sizeOf } from '../../../shared/manifest.ts';
import { CONTENT_CHANNEL, Releases } from '../../../shared/release-wire.ts';
import { BODY_BYTES } from '../../../shared/transfer/frames.ts';
import type { Board, Method } from '../link/board.ts';
import { LinkError } from '../link/transport.ts';
import { type Build, fileIn } from './build.ts';
import { PacedChannel } from './pacing.ts';
import { bodiesOf, type WantedFile } from './transfer/bodies.ts';
import { Compressor, framesOf } from './transfer/compression.ts';
import { batchesOf } from './transfer/manifest.ts';

/** `sentBytes` of `totalBytes` counts the wanted files' own bytes, whichever way the board comes by them. */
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
  /** The parts of those files that the board lacked, before compression. */
  sentBytes: number;
}

async function sendContent(
  board: Board,
  upload: string,
  files: WantedFile[],
  sent: Sent,
  { signal, onProgress }: UploadOptions & { signal: AbortSignal },
): Promise<void> {
  const totalBytes = sizeOf(files.map(({ entry }) => entry));
  const report = (sentBytes: number): void => onProgress?.({ type: 'sending', sentBytes, totalBytes });
  const bodies = bodiesOf(
    files,
    ({ entry }) => board.call(Releases.DescribeBasis, { upload, entry }, { signal }),
    signal,
  );
  async function open(): Promise<PacedChannel> {
    const raw = addAbortSignal(signal, await board.raw(CONTENT_CHANNEL, { signal }));
    raw.write(upload);
    return new PacedChannel(raw);
  }
  // Its round trip passes while the first frames are made.
  const opening = totalBytes > BODY_BYTES ? open() : undefined;
  opening?.catch(() => {});
  let channel: PacedChannel | undefined;
  let doneBytes = 0;
  for await (const frame of framesOf(bodies, new Compressor(() => channel?.linkSpeed))) {
    const { header, body, coveredBytes, newBytes, isLast, release } = frame;
    sent.sentBytes += newBytes;
    // For one small frame, opening a second channel would cost more than it saves.
    if (isLast && !channel && !opening) {
      report(totalBytes);
      await board.call(Releases.SendContent, { upload, data: Buffer.concat([header, body]) }, { signal });
      return;
    }
    channel ??= await (opening ?? open());
    const frameBytes = header.length + body.length;
    let written = 0;
    const onWritten = (length: number): void =>
      report(doneBytes + Math.round(coveredBytes * ((written += length) / frameBytes)));
    if (!(await channel.write(header, onWritten)) || !(await channel.write(body, onWritten, release))) return;
    doneBytes += coveredBytes;
  }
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
  const offers = new Map<number, Offer>();
  let upload = '';
  try {
    for await (const event of board.stream(method, request, { signal })) {
      if (event.upload) {
        upload = event.upload.id;
        await board.upload(Releases.SendManifest, batchesOf(event.upload, build), { signal });
      } else if (event.offer) {
        offers.set(event.offer.entry, event.offer);
      } else if (event.wanted) {
        const files = event.wanted.entries.flatMap((index): WantedFile[] => {
          const entry = build.entries[index];
          return entry ? [{ entry, path: fileIn(build, entry.path), offer: offers.get(index) }] : [];
        });
        offers.clear();
        // The board asks a second time only for files that it has asked for before.
        sent.sentFiles ||= files.length;
        // Not awaited: this loop must go on listening, to learn of a refusal or a lost link.
        sendContent(board, upload, files, sent, { signal, onProgress }).catch((error: unknown) =>
          over.abort(error),
        );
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
