// How content travels. It is a series of frames, each a header and a body that may be compressed on its own.
// A body holds whole steps, and the steps spell out the wanted files end to end.
import { promisify } from 'node:util';
import {
  brotliCompress,
  brotliDecompress,
  brotliCompressSync,
  constants,
  type BrotliOptions,
} from 'node:zlib';

export type Step =
  /** Bytes that the board lacks. */
  | { type: 'bytes'; length: number; bytes: Buffer }
  /** A stretch of the file's basis. */
  | { type: 'copy'; length: number; offset: number }
  /** The start of the file, as an upload that broke off left it. Only ever a file's first step. */
  | { type: 'keep'; length: number };

/** Of a body, before compression. It bounds what either side holds. */
export const BODY_BYTES = 2 ** 20;
/** A step's type, its length in 6 bytes, and a copy's offset in 6 more. New bytes follow that. */
export const STEP_BYTES = 13;
/** Whether the body is compressed, and its length in 3 bytes. */
export const HEADER_BYTES = 4;

const PROBES = 8;
const PROBE_BYTES = 2048;

const TYPES = ['bytes', 'copy', 'keep'] as const;

export interface StepHead {
  type: Step['type'];
  length: number;
  offset: number;
}

/** Gives where the step ends. */
export function writeStep(body: Buffer, at: number, step: Step): number {
  body.writeUInt8(TYPES.indexOf(step.type), at);
  body.writeUIntLE(step.length, at + 1, 6);
  body.writeUIntLE(step.type === 'copy' ? step.offset : 0, at + 7, 6);
  return at + STEP_BYTES + (step.type === 'bytes' ? step.bytes.copy(body, at + STEP_BYTES) : 0);
}

export function readStep(head: Buffer): StepHead {
  const type = TYPES[head.readUInt8()];
  if (!type) throw new Error('The upload holds a step that makes no sense.');
  return { type, length: head.readUIntLE(1, 6), offset: head.readUIntLE(7, 6) };
}

export interface Header {
  isCompressed: boolean;
  length: number;
}

export function headerOf({ isCompressed, length }: Header): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUIntLE(length, header.writeUInt8(Number(isCompressed)), 3);
  return header;
}

export function readHeader(header: Buffer): Header {
  return { isCompressed: header[0] === 1, length: header.readUIntLE(1, 3) };
}

function settingsFor(bytes: Buffer, quality: number): BrotliOptions {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: quality,
    [constants.BROTLI_PARAM_LGWIN]: 21,
    [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length,
  };
  // With room for all of the output, the thread pool is called on once.
  return { params, chunkSize: bytes.length + 1024 };
}

/** Brotli, because every Node that a board may have includes it, and it unpacks as quickly at any quality. */
export function compress(bytes: Buffer, quality: number): Promise<Buffer> {
  return promisify(brotliCompress)(bytes, settingsFor(bytes, quality));
}

/** It holds the thread meanwhile. */
export function compressNow(bytes: Buffer, quality: number): Buffer {
  return brotliCompressSync(bytes, settingsFor(bytes, quality));
}

/** What share of their size they are likely to lose. */
export function likelySaving(bytes: Buffer): number {
  const stride = Math.max(PROBE_BYTES, Math.floor(bytes.length / PROBES));
  const probe = Buffer.concat(
    Array.from({ length: PROBES }, (_, index) =>
      bytes.subarray(index * stride, index * stride + PROBE_BYTES),
    ),
  );
  return 1 - compressNow(probe, 1).length / probe.length;
}

export function decompress(bytes: Buffer, mostBytes: number): Promise<Buffer> {
  const chunkSize = Math.min(mostBytes, bytes.length * 4) + 1024;
  return promisify(brotliDecompress)(bytes, { maxOutputLength: mostBytes, chunkSize });
}
