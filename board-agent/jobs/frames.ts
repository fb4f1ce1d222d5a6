// The spool's format. It is a row of segment files, each named by the number of its first record. A record is
// framed by its length (4 bytes), whether it is output (1 byte) and its number (a double), all big-endian.
import { join } from 'node:path';
import type { Record, Record__Output } from '../../shared/generated/moss/board/v1/Record.ts';
import { codec } from '../../shared/wire.ts';
import { namesIn } from '../proc.ts';

const HEADER_BYTES = 13;
const SUFFIX = '.spool';

export const RECORD = codec<Record, Record__Output>('Record');

export type Unnumbered = Omit<Record, 'sequence'>;

export interface Frame {
  sequence: number;
  isOutput: boolean;
  /** With the header. */
  bytes: Buffer;
}

export function segmentPath(folder: string, first: number): string {
  return join(folder, `${first}${SUFFIX}`);
}

/** The first number of each segment, in order. */
export function segmentsIn(folder: string): number[] {
  return namesIn(folder)
    .filter((name) => name.endsWith(SUFFIX))
    .map((name) => Number.parseInt(name))
    .toSorted((a, b) => a - b);
}

export function frameOf(sequence: number, record: Unnumbered): Frame {
  const payload = RECORD.encode({ ...record, sequence });
  const isOutput = Boolean(record.output);
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + payload.length);
  bytes.writeUInt32BE(payload.length, 0);
  bytes.writeUInt8(Number(isOutput), 4);
  bytes.writeDoubleBE(sequence, 5);
  payload.copy(bytes, HEADER_BYTES);
  return { sequence, isOutput, bytes };
}

/** The encoded record. */
export function payloadOf({ bytes }: Frame): Buffer {
  return bytes.subarray(HEADER_BYTES);
}

/** The whole frames at the start of these bytes. A power cut leaves half a frame, or zeros. */
export function framesIn(bytes: Buffer): Frame[] {
  const frames: Frame[] = [];
  for (let at = 0; at + HEADER_BYTES <= bytes.length;) {
    const end = at + HEADER_BYTES + bytes.readUInt32BE(at);
    if (end === at + HEADER_BYTES || end > bytes.length) break;
    frames.push({
      sequence: bytes.readDoubleBE(at + 5),
      isOutput: bytes[at + 4] === 1,
      bytes: bytes.subarray(at, end),
    });
    at = end;
  }
  return frames;
}
