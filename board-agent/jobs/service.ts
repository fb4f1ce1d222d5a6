// The Jobs service of proto/jobs.proto.
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { PassThrough } from 'node:stream';
import { refuse } from '../../shared/error.ts';
import type { CaptureChunk } from '../../shared/generated/moss/board/v1/CaptureChunk.ts';
import type { CaptureRequest__Output } from '../../shared/generated/moss/board/v1/CaptureRequest.ts';
import type { ReserveReply } from '../../shared/generated/moss/board/v1/ReserveReply.ts';
import type { ReserveRequest__Output } from '../../shared/generated/moss/board/v1/ReserveRequest.ts';
import type { SpooledReply } from '../../shared/generated/moss/board/v1/SpooledReply.ts';
import type { WatchRequest__Output } from '../../shared/generated/moss/board/v1/WatchRequest.ts';
import { codec, Jobs } from '../../shared/wire.ts';
import { streaming, unary, type Context, type Route } from '../routes.ts';
import { capturePath } from './capture.ts';
import { dismiss } from './dismiss.ts';
import { DAMAGED } from './end.ts';
import { RECORD } from './frames.ts';
import { settleAll } from './recovery.ts';
import { SpoolReader } from './spool-reader.ts';
import { endSpareThread, startSpareThread } from './stamper.ts';
import { ageOf } from './store.ts';
import type { JobTable } from './table.ts';

const WATCH = { ...Jobs.Watch, responseSerialize: codec<SpooledReply, never>('SpooledReply').encode };

async function* reserve(
  jobs: JobTable,
  { holder, by }: ReserveRequest__Output,
  signal: AbortSignal,
): AsyncGenerator<ReserveReply> {
  const waits = new PassThrough({ objectMode: true });
  const onWaiting = (waitingFor: string): void => void waits.write({ waitingFor });
  const onNote = (note: string): void => void waits.write({ note });
  const reserving = jobs.reservations.reserve({
    holder,
    by,
    signal,
    onWaiting,
    onNote,
    onRelease: endSpareThread,
  });
  const endWaits = (): void => void waits.end();
  reserving.then(endWaits, endWaits);
  yield* waits;
  const reservation = await reserving;
  // If the host has left, the lock is free again already.
  if (!signal.aborted) startSpareThread();
  // A dead agent frees the lock at once, while its workload may still be running.
  await settleAll(jobs.store);
  yield { reservation };
  if (!signal.aborted) await once(signal, 'abort');
}

async function* watch(
  jobs: JobTable,
  { id, after, start, snapshot, paces, collects, look }: WatchRequest__Output,
  signal: AbortSignal,
): AsyncGenerator<SpooledReply> {
  const isNew = start !== null && jobs.ensure({ ...start, id });
  const header = jobs.store.header(id);
  const job = jobs.running(id);
  const reader = new SpoolReader(jobs.store.folderOf(id), after);
  const askedMs = ageOf(header) ?? Infinity;
  const release = jobs.hold(id);
  let standing = look && jobs.reservations.book.look(look.by).catch(() => null);
  try {
    if (paces) job?.pace(reader, after);
    // It tells a host that has redialled that the link is back, also if the job is silent.
    if (!isNew) yield {};
    for (;;) {
      // Asked before the spool is read, so that no record can come after it.
      const end = await jobs.endOf(header);
      const records = reader.read();
      if (records.length > 0) {
        yield { records, standing: await standing };
        standing = null;
        if (paces) job?.pace(reader, reader.sequence);
        // A snapshot of a job that prints without pause would never catch up.
        if (snapshot && !end && records.slice(-1).some((last) => RECORD.decode(last).timeMs > askedMs))
          return;
      } else if (end) {
        yield {
          end: reader.sequence < end.lastSequence ? { ...end, ...DAMAGED } : end,
          standing: await standing,
        };
        if (collects) jobs.store.markCollected(id);
        return;
      } else if (snapshot) return;
      else await jobs.changed(id, signal);
    }
  } finally {
    job?.pace(reader);
    reader.close();
    release();
  }
}

async function* readCapture(
  jobs: JobTable,
  { id, sha256, offset }: CaptureRequest__Output,
): AsyncGenerator<CaptureChunk> {
  if (!/^[\da-f]{64}$/.test(sha256)) refuse('A captured file is named by its SHA-256.');
  const path = capturePath(jobs.store.folderOf(id), sha256);
  for await (const data of createReadStream(path, { start: offset, highWaterMark: 2 ** 18 })) yield { data };
}

export function jobRoutes({ jobs }: Context): Route[] {
  return [
    streaming(Jobs.Reserve, (request, signal) => reserve(jobs, request, signal)),
    unary(Jobs.Start, (spec) => jobs.start(spec)),
    streaming(WATCH, (request, signal) => watch(jobs, request, signal)),
    unary(Jobs.Feed, async (request) => ({ isOpen: await jobs.running(request.id)?.input.feed(request) })),
    unary(Jobs.Stop, ({ id, by }) => jobs.stop(id, by)),
    unary(Jobs.Dismiss, (request) => dismiss(jobs, request)),
    unary(Jobs.List, async () => ({ jobs: await jobs.list() })),
    streaming(Jobs.ReadCapture, (request) => readCapture(jobs, request)),
  ];
}
