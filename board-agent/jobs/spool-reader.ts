// Reads a spool from any number, while this agent or another may still be writing it.
import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import type { Record__Output } from '../../shared/generated/moss/board/v1/Record.ts';
import { framesIn, payloadOf, RECORD, segmentPath, segmentsIn, type Frame } from './frames.ts';

/** Above the largest record, and well under gRPC's limit on a message. */
const READ_BYTES = 512 * 1024;

const scratch = Buffer.allocUnsafeSlow(READ_BYTES);

export class SpoolReader {
  /** The number of the last record passed. */
  sequence: number;
  readonly #folder: string;
  readonly #after: number;
  #file: { fd: number; offset: number } | undefined;

  constructor(folder: string, after: number) {
    this.#folder = folder;
    this.#after = after;
    this.sequence = (segmentsIn(folder).findLast((first) => first <= after + 1) ?? 1) - 1;
  }

  /** The next records, still encoded, or none if there are no more for now. */
  read(): Buffer[] {
    for (;;) {
      const frames = this.#nextFrames();
      if (frames.length === 0 && !this.#nextSegment()) return [];
      const wanted = frames.filter(({ sequence }) => sequence > this.#after);
      if (wanted.length > 0) return wanted.map(payloadOf);
    }
  }

  close(): void {
    if (this.#file) closeSync(this.#file.fd);
    this.#file = undefined;
  }

  #nextFrames(): Frame[] {
    const file = this.#file;
    if (!file) return [];
    const length = readSync(file.fd, scratch, 0, READ_BYTES, file.offset);
    const frames = framesIn(Buffer.from(scratch.subarray(0, length)));
    for (const frame of frames) file.offset += frame.bytes.length;
    this.sequence = frames.at(-1)?.sequence ?? this.sequence;
    return frames;
  }

  /** A segment that starts at the next number proves that this one was read whole. */
  #nextSegment(): boolean {
    const path = segmentPath(this.#folder, this.sequence + 1);
    if (this.#file?.offset === 0 || !existsSync(path)) return false;
    this.close();
    this.#file = { fd: openSync(path, 'r'), offset: 0 };
    return true;
  }
}

/** The records of the last two segments: enough for a tail, and for how far a dead agent's job got. */
export function* lastRecords(folder: string): Generator<Record__Output> {
  const reader = new SpoolReader(folder, (segmentsIn(folder).at(-2) ?? 1) - 1);
  try {
    for (let records = reader.read(); records.length > 0; records = reader.read())
      yield* records.map(RECORD.decode);
  } finally {
    reader.close();
  }
}
