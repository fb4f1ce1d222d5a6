// Reads the wanted files into the bodies of frames. See shared/transfer/frames.ts.
import { closeSync, fstatSync } from 'node:fs';
import { hasCode } from '../../../../shared/error.ts';
import type { BasisBlocks__Output as Blocks } from '../../../../shared/generated/moss/board/v1/BasisBlocks.ts';
import type { ContentOffer__Output as Offer } from '../../../../shared/generated/moss/board/v1/ContentOffer.ts';
import { breathe, openToRead } from '../../../../shared/hashing.ts';
import { changedOnTheWay, type ManifestEntry } from '../../../../shared/manifest.ts';
import { BODY_BYTES, STEP_BYTES, writeStep, type Step } from '../../../../shared/transfer/frames.ts';
import { soundPrefix } from '../../../../shared/transfer/prefixes.ts';
import { readAt } from '../../../../shared/transfer/reading.ts';
import { deltaOf, type Read } from './delta.ts';
import { resembles } from './offers.ts';

/** Bodies start small, so that the link is soon at work and its speed known, and double from there. */
const FIRST_BODY_BYTES = 128 * 1024;
/** A body also ends once it stands for this much, so that the board copies while the host still compares. */
const MOST_COVERED_BYTES = 8 * 2 ** 20;
/** So many offers are weighed ahead of the file being sent, since each may take a round trip. */
const OFFERS_AHEAD = 4;

export interface WantedFile {
  entry: ManifestEntry;
  /** On the host. */
  path: string;
  offer?: Offer;
}

export interface Body {
  bytes: Buffer;
  /** How much of the files it stands for, and how much of that it holds itself. */
  coveredBytes: number;
  newBytes: number;
  isLast: boolean;
  /** Lets a later body use its memory. */
  release?: () => void;
}

interface Approach {
  keptBytes: number;
  blocks?: Blocks;
}

/** Exactly as many bytes as the scan found. Whether they are the same bytes, the board's hash decides. */
function open({ entry, path }: WantedFile): { fd: number; read: Read; close: () => void } {
  let fd: number;
  try {
    fd = openToRead(path);
  } catch (error) {
    throw hasCode(error, 'ENOENT', 'ENOTDIR') ? changedOnTheWay(entry.path) : error;
  }
  const stats = fstatSync(fd);
  if (!stats.isFile() || stats.size !== entry.size) {
    closeSync(fd);
    throw changedOnTheWay(entry.path);
  }
  function read(position: number, into: Buffer): Buffer {
    if (readAt(fd, position, into).length < into.length) throw changedOnTheWay(entry.path);
    return into;
  }
  return { fd, read, close: () => closeSync(fd) };
}

async function weigh(
  file: WantedFile,
  offer: Offer,
  describe: (offer: Offer) => Promise<Blocks>,
  signal: AbortSignal,
): Promise<Approach> {
  const { fd, read, close } = open(file);
  try {
    const { prefixes, hasBasis, samples } = offer;
    const isAlike =
      hasBasis && (samples.length === 0 || (await resembles(read, file.entry.size, samples, signal)));
    const blocks = isAlike ? await describe(offer) : undefined;
    return { keptBytes: (await soundPrefix(fd, prefixes, signal)).length, blocks };
  } finally {
    close();
  }
}

class Packer {
  #body: Buffer = Buffer.allocUnsafe(FIRST_BODY_BYTES);
  readonly #spares: Buffer[] = [];
  #at = 0;
  #coveredBytes = 0;
  #newBytes = 0;
  /** The last step and where it was written, if it is a copy that the next may lengthen. */
  #run: { at: number; step: Step & { type: 'copy' } } | undefined;

  /** How many new bytes the next step may hold. */
  get room(): number {
    return this.#body.length - this.#at - STEP_BYTES;
  }

  get isFull(): boolean {
    return this.room <= 0 || this.#coveredBytes >= MOST_COVERED_BYTES;
  }

  /** Where the next step's bytes will lie, so that they can be read straight there. */
  space(length: number): Buffer {
    return this.#body.subarray(this.#at + STEP_BYTES).subarray(0, length);
  }

  add(step: Step): void {
    this.#coveredBytes += step.length;
    if (step.type === 'bytes') this.#newBytes += step.length;
    const run = this.#run;
    if (step.type === 'copy' && run && run.step.offset + run.step.length === step.offset) {
      run.step.length += step.length;
      writeStep(this.#body, run.at, run.step);
      return;
    }
    this.#run = step.type === 'copy' ? { at: this.#at, step } : undefined;
    this.#at = writeStep(this.#body, this.#at, step);
  }

  endFile(): void {
    this.#run = undefined;
  }

  take(isLast = false): Body {
    const bytes = this.#body.subarray(0, this.#at);
    const body: Body = { bytes, coveredBytes: this.#coveredBytes, newBytes: this.#newBytes, isLast };
    if (this.room <= 0) {
      const full = this.#body;
      if (full.length === BODY_BYTES) body.release = () => void this.#spares.push(full);
      this.#body = this.#spares.pop() ?? Buffer.allocUnsafe(Math.min(2 * full.length, BODY_BYTES));
    } else body.bytes = Buffer.from(bytes);
    [this.#at, this.#coveredBytes, this.#newBytes, this.#run] = [0, 0, 0, undefined];
    return body;
  }
}

/** The packer is not full when a step is drawn, and the step fits it. */
function* stepsOf(
  read: Read,
  size: number,
  { keptBytes, blocks }: Approach,
  packer: Packer,
): Generator<Step> {
  if (keptBytes > 0) yield { type: 'keep', length: keptBytes };
  if (!blocks?.sums.length) {
    for (let position = keptBytes; position < size;) {
      const bytes = read(position, packer.space(size - position));
      position += bytes.length;
      yield { type: 'bytes', length: bytes.length, bytes };
    }
    return;
  }
  for (const step of deltaOf(read, keptBytes, size, blocks)) {
    if (step.type !== 'bytes') yield step;
    else {
      for (let at = 0; at < step.length;) {
        const bytes = step.bytes.subarray(at, at + packer.room);
        at += bytes.length;
        yield { type: 'bytes', length: bytes.length, bytes };
      }
    }
  }
}

/** There is always a last body, which may be empty. `describe` asks the board for an offered basis's blocks. */
export async function* bodiesOf(
  files: WantedFile[],
  describe: (offer: Offer) => Promise<Blocks>,
  signal: AbortSignal,
): AsyncGenerator<Body> {
  const offered = files.filter(({ offer }) => offer).values();
  const weighed: Promise<Approach>[] = [];
  function weighNext(): void {
    const file = offered.next().value;
    if (!file?.offer) return;
    const approach = weigh(file, file.offer, describe, signal);
    // Its failure is met when its turn comes.
    approach.catch(() => {});
    weighed.push(approach);
  }
  for (let count = 0; count < OFFERS_AHEAD; count++) weighNext();

  const packer = new Packer();
  for (const file of files) {
    const approach = (file.offer && (await weighed.shift())) ?? { keptBytes: 0 };
    if (file.offer) weighNext();
    const { read, close } = open(file);
    try {
      for (const step of stepsOf(read, file.entry.size, approach, packer)) {
        packer.add(step);
        if (packer.isFull) yield packer.take();
        const pause = breathe(signal);
        if (pause) await pause;
      }
    } finally {
      close();
    }
    packer.endFile();
  }
  yield packer.take(true);
}
