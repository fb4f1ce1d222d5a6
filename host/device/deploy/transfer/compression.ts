// Decides for each frame whether to compress it, and how hard. Compression pays only where the link is the limit:
// it must save the link more time than it costs the board to unpack, and the host must still keep the link full.
import { availableParallelism } from 'node:os';
import { compress, headerOf, likelySaving } from '../../../../shared/transfer/frames.ts';
import type { Body } from './bodies.ts';

/** All speeds are in bytes a millisecond. This one is a PC's, taken at a fifth. */
const BOARD_UNPACKS = 50_000;
/** Until the link has been measured, it is taken for a board's Wi-Fi. */
const USUAL_LINK = 5000;
/** Brotli's qualities on one core of a PC, best first. Those between them are no better for their time. */
const QUICKEST = { quality: 1, speed: 160_000 };
const LEVELS = [
  { quality: 9, speed: 4000 },
  { quality: 5, speed: 23_000 },
  { quality: 2, speed: 95_000 },
  QUICKEST,
];
/** Less than this travels in a packet or two anyway. */
const LEAST_BYTES = 2048;
const LEAST_SAVING = 0.02;
/** Frames that are being compressed, on Node's thread pool, ahead of the one being sent. */
const FRAMES_AHEAD = 2;
const TIMED_FRAMES = 8;

export interface Frame extends Omit<Body, 'bytes'> {
  header: Buffer;
  body: Buffer;
}

export class Compressor {
  readonly #linkSpeed: () => number | undefined;
  readonly #cores = Math.min(FRAMES_AHEAD, availableParallelism());
  /** This host's speed beside a PC's, on the last frames. The best counts, since the others may have had to wait. */
  readonly #paces = [1];

  constructor(linkSpeed: () => number | undefined) {
    this.#linkSpeed = linkSpeed;
  }

  /** Nothing if the bytes had better go as they are. */
  async compressed(bytes: Buffer): Promise<Buffer | undefined> {
    const link = this.#linkSpeed() ?? USUAL_LINK;
    if (bytes.length < LEAST_BYTES || link >= BOARD_UNPACKS) return undefined;
    const saving = likelySaving(bytes);
    if (saving <= Math.max(link / BOARD_UNPACKS, LEAST_SAVING)) return undefined;
    // A whole body shrinks to about two thirds of what its probe suggests.
    const neededSpeed = link / (((1 - saving) * 2) / 3) / this.#cores / Math.max(...this.#paces);
    const { quality, speed } = LEVELS.find((level) => level.speed >= neededSpeed) ?? QUICKEST;
    const start = performance.now();
    const packed = await compress(bytes, quality);
    const pace = Math.min(1.5, bytes.length / (performance.now() - start) / speed);
    if (this.#paces.push(pace) > TIMED_FRAMES) this.#paces.shift();
    return packed.length < bytes.length ? packed : undefined;
  }
}

export async function* framesOf(bodies: AsyncIterable<Body>, compressor: Compressor): AsyncGenerator<Frame> {
  async function frameOf({ bytes, ...counts }: Body): Promise<Frame> {
    const packed = await compressor.compressed(bytes);
    const body = packed ?? bytes;
    return {
      ...counts,
      header: headerOf({ isCompressed: packed !== undefined, length: body.length }),
      body,
    };
  }
  const ahead: Promise<Frame>[] = [];
  for await (const body of bodies) {
    const frame = frameOf(body);
    frame.catch(() => {});
    ahead.push(frame);
    // A body that is mostly copies took long to make, and the board should start on it now.
    const mayWait = body.isLast || body.newBytes < body.coveredBytes / 8 ? 0 : FRAMES_AHEAD;
    for (const due of ahead.splice(0, Math.max(0, ahead.length - mayWait))) yield await due;
  }
}
