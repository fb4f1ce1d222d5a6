// Decides for each frame whether to compress it, and how hard. Compression pays only where the link is the limit:
// it must save the link more time than it costs the board to unpack, and the host must still keep the link full.
import { compress, compressNow, headerOf } from '../../../../shared/transfer/frames.ts';
import type { Body } from './bodies.ts';

/** All speeds are in bytes a millisecond. This one is a PC's, taken at a sixth. */
const BOARD_UNPACKS = 50_000;
/** Until the link has been measured, it is taken for a board's Wi-Fi. */
const USUAL_LINK = 5000;
/** Brotli's qualities, quickest first. Those between them are no better for their time. */
const QUALITIES = [1, 2, 4, 5, 6, 9];
const FIRST_LEVEL = 2;
/** Less than this travels in a packet or two anyway. */
const LEAST_BYTES = 2048;
const PROBES = 8;
const PROBE_BYTES = 2048;
/** Frames that are being compressed, on Node's thread pool, ahead of the one being sent. */
const FRAMES_AHEAD = 2;

export interface Frame extends Omit<Body, 'bytes'> {
  parts: Buffer[];
}

/** What share of its size the body is likely to lose. */
function likelySaving(bytes: Buffer): number {
  const stride = Math.max(PROBE_BYTES, Math.floor(bytes.length / PROBES));
  const probe = Buffer.concat(
    Array.from({ length: PROBES }, (_, index) =>
      bytes.subarray(index * stride, index * stride + PROBE_BYTES),
    ),
  );
  return 1 - compressNow(probe, 1).length / probe.length;
}

export class Compressor {
  readonly #linkSpeed: () => number | undefined;
  #level = FIRST_LEVEL;
  /** Frames that go as they are, because even the quickest quality was slower than the link. */
  #resting = 0;

  constructor(linkSpeed: () => number | undefined) {
    this.#linkSpeed = linkSpeed;
  }

  /** Nothing if the bytes had better go as they are. */
  async compressed(bytes: Buffer): Promise<Buffer | undefined> {
    const neededSaving = (this.#linkSpeed() ?? USUAL_LINK) / BOARD_UNPACKS;
    if (bytes.length < LEAST_BYTES || neededSaving >= 1 || this.#resting-- > 0) return undefined;
    if (likelySaving(bytes) <= Math.max(neededSaving, 0.02)) return undefined;
    const [level, start] = [this.#level, performance.now()];
    const packed = await compress(bytes, QUALITIES[level] ?? 1);
    this.#learn(level, bytes.length, packed.length, performance.now() - start);
    return packed.length < bytes.length ? packed : undefined;
  }

  #learn(level: number, bytesIn: number, bytesOut: number, tookMs: number): void {
    const link = this.#linkSpeed();
    if (link === undefined || level !== this.#level) return;
    const lead = bytesOut / link / tookMs;
    if (lead > 3) this.#level = Math.min(level + 1, QUALITIES.length - 1);
    else if (lead < 0.8 && level > 0) this.#level--;
    else if (bytesIn / link < tookMs) this.#resting = 8;
  }
}

export async function* framesOf(bodies: AsyncIterable<Body>, compressor: Compressor): AsyncGenerator<Frame> {
  async function frameOf({ bytes, ...counts }: Body): Promise<Frame> {
    const packed = await compressor.compressed(bytes);
    const body = packed ?? bytes;
    return {
      ...counts,
      parts: [headerOf({ isCompressed: packed !== undefined, length: body.length }), body],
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
