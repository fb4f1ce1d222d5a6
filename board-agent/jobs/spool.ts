// Writes a job's records to disk, off the main thread: a slow SD card must not delay the stamping of output.
import { open, readFile, rename, writeFile, type FileHandle } from 'node:fs/promises';
import { forecast } from './forecast.ts';
import { frameOf, framesIn, payloadOf, RECORD, segmentPath, type Frame, type Unnumbered } from './frames.ts';

const MB = 2 ** 20;

export const SPOOL_LIMITS = {
  segmentBytes: MB,
  /** Past this, the oldest output is dropped, except that of the first segment. */
  outputBytes: 32 * MB,
  /** Past this the job ends, since no sample may be dropped. */
  sampleBytes: 512 * MB,
};

export interface SpoolOptions {
  onWritten: () => void;
  /** Called once. Nothing is written after it. */
  onFailure: (error: unknown) => void;
  /** Make each finished segment survive a power cut. */
  isDurable?: boolean;
  limits?: typeof SPOOL_LIMITS;
}

interface Segment {
  first: number;
  bytes: number;
  outputBytes: number;
}

function sizeOf(frames: Frame[]): number {
  return frames.reduce((total, { bytes }) => total + bytes.length, 0);
}

/** The mark takes the place and the number of the last record dropped. A reader in the old file reads on. */
async function dropOutput(path: string): Promise<void> {
  const frames = framesIn(await readFile(path));
  const dropped = frames
    .filter((frame) => frame.isOutput)
    .map(payloadOf)
    .map(RECORD.decode);
  const bytes = dropped.reduce((total, { output }) => total + (output?.data.length ?? 0), 0);
  const { sequence, timeMs } = dropped.at(-1) ?? {};
  const kept = frames.flatMap((frame) => {
    if (frame.sequence === sequence) return frameOf(sequence, { timeMs, trimmed: { bytes } }).bytes;
    return frame.isOutput ? [] : frame.bytes;
  });
  await writeFile(`${path}.new`, Buffer.concat(kept));
  await rename(`${path}.new`, path);
}

export class Spool {
  /** The number of the last record that is on disk. */
  written = 0;
  /** Appended, and not yet on disk. */
  queuedBytes = 0;
  readonly #folder: string;
  readonly #options: SpoolOptions;
  readonly #limits: typeof SPOOL_LIMITS;
  /** Finished segments, after the first, that still hold output. */
  readonly #trimmable: Segment[] = [];
  #segment: Segment = { first: 1, bytes: 0, outputBytes: 0 };
  #file: FileHandle | undefined;
  #queue: Frame[] = [];
  #sequence = 0;
  #totals = { output: 0, samples: 0 };
  #writing: Promise<void> | undefined;
  #hasFailed = false;
  #forecast: ReturnType<typeof forecast> | undefined;

  constructor(folder: string, options: SpoolOptions) {
    this.#folder = folder;
    this.#options = options;
    this.#limits = options.limits ?? SPOOL_LIMITS;
  }

  append(record: Unnumbered): void {
    if (this.#hasFailed) return;
    const frame = frameOf(++this.#sequence, record);
    this.#queue.push(frame);
    this.queuedBytes += frame.bytes.length;
  }

  /** Makes it fail within seconds if its samples will not last this long. */
  mustLast(lengthMs: number): void {
    this.#forecast = forecast(lengthMs, this.#limits.sampleBytes);
  }

  flush(): void {
    if (this.#queue.length > 0) this.#writing ??= this.#writeQueue();
  }

  async close(): Promise<void> {
    this.flush();
    await this.#writing;
    await this.#closeFile().catch((error: unknown) => this.#fail(error));
  }

  async #writeQueue(): Promise<void> {
    try {
      while (this.#queue.length > 0) await this.#write(this.#nextBatch());
    } catch (error) {
      this.#fail(error);
    }
    this.#writing = undefined;
  }

  #nextBatch(): Frame[] {
    let room = this.#limits.segmentBytes - this.#segment.bytes;
    const last = this.#queue.findIndex(({ bytes }) => (room -= bytes.length) <= 0);
    return this.#queue.splice(0, last < 0 ? this.#queue.length : last + 1);
  }

  async #write(frames: Frame[]): Promise<void> {
    const segment = this.#segment;
    const [bytes, outputBytes] = [sizeOf(frames), sizeOf(frames.filter((frame) => frame.isOutput))];
    this.#file ??= await open(segmentPath(this.#folder, segment.first), 'ax');
    await this.#file.appendFile(Buffer.concat(frames.map((frame) => frame.bytes)));
    this.written += frames.length;
    this.queuedBytes -= bytes;
    segment.bytes += bytes;
    segment.outputBytes += outputBytes;
    this.#totals.output += outputBytes;
    this.#totals.samples += bytes - outputBytes;
    this.#options.onWritten();
    this.#forecast?.(this.#totals.samples, performance.now());
    if (this.#totals.samples > this.#limits.sampleBytes) {
      throw new Error(`its samples passed the limit of ${this.#limits.sampleBytes / MB} MB`);
    }
    if (segment.bytes >= this.#limits.segmentBytes) await this.#nextSegment();
  }

  async #nextSegment(): Promise<void> {
    await this.#closeFile();
    if (this.#segment.first > 1 && this.#segment.outputBytes > 0) this.#trimmable.push(this.#segment);
    this.#segment = { first: this.written + 1, bytes: 0, outputBytes: 0 };
    while (this.#totals.output + this.#limits.segmentBytes > this.#limits.outputBytes) {
      const oldest = this.#trimmable.shift();
      if (!oldest) return;
      await dropOutput(segmentPath(this.#folder, oldest.first));
      this.#totals.output -= oldest.outputBytes;
    }
  }

  async #closeFile(): Promise<void> {
    const file = this.#file;
    this.#file = undefined;
    try {
      if (this.#options.isDurable) await file?.datasync();
    } finally {
      await file?.close();
    }
  }

  #fail(error: unknown): void {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    this.#queue = [];
    this.queuedBytes = 0;
    this.#options.onFailure(error);
  }
}
