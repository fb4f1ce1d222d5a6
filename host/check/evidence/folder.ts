// Writing one measurement's folder.
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashFile } from '../../../shared/hashing.ts';
import { maskedStream, maskingReplacer } from '../../../shared/secrets.ts';
import type { StoredFile } from '../../ledger/events/check.ts';
import { MEASUREMENTS } from '../../ledger/files.ts';
import { OutputLog } from './output-log.ts';
import { FILES, type Measurement } from './evidence.ts';
import type { SampleColumn, Timeline } from '../judge/series/series.ts';

const SAMPLES_A_LINE = 10_000;

export function writeJson(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify(value, maskingReplacer, 2)}\n`);
}

export async function storedFile(runDir: string, path: string): Promise<StoredFile> {
  return { path, ...(await hashFile(join(runDir, path))) };
}

/** The name comes from the board. It must stay below the folder on every system that the host may run. */
function isPlainName(name: string): boolean {
  return !/[\0-\x1f\\]/.test(name) && name.split('/').every((part) => !/^[. ]*$/.test(part));
}

/** Spreading goes through an iterator, at five times the cost. */
function listOf(numbers: Float64Array): number[] {
  const list: number[] = [];
  for (let index = 0; index < numbers.length; index++) list.push(numbers[index] ?? 0);
  return list;
}

function* columnsOf(timeline: Timeline): Generator<SampleColumn> {
  for (const { source, metric, name, times, values } of timeline.all()) {
    for (let from = 0; from < times.length; from += SAMPLES_A_LINE) {
      const to = from + SAMPLES_A_LINE;
      yield {
        source,
        metric,
        series: name,
        timesMs: listOf(times.subarray(from, to)),
        values: listOf(values.subarray(from, to)),
      };
    }
  }
}

export class EvidenceFolder {
  /** Relative to the run's folder. */
  readonly name: string;
  readonly log: OutputLog;
  readonly #runDir: string;
  readonly #extras: string[] = [];

  /** Starts empty. Files that a killed process left have no recorded hash, so they are fetched from the board again. */
  constructor(runDir: string, round: number, device: string) {
    this.name = `${MEASUREMENTS}/${round}-${device}`;
    this.#runDir = runDir;
    this.discard();
    mkdirSync(this.#pathOf(''), { recursive: true });
    this.log = new OutputLog(this.#pathOf(FILES.log));
  }

  /** Throws if the name is unsafe or cannot be made here, and then keeps no part of the file. */
  async capture(name: string, fetch: (onData: (data: Buffer) => void) => Promise<void>): Promise<void> {
    if (!isPlainName(name)) throw new Error('its name is not a plain relative path.');
    const file = `${FILES.captured}/${name}`;
    const path = this.#pathOf(file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '', { flag: 'wx' });
    try {
      const text = maskedStream();
      let isText: boolean | undefined;
      await fetch((data) => {
        // Masking a secret changes the length, which would corrupt an image or a recording.
        isText ??= !data.includes(0);
        appendFileSync(path, isText ? text.push(data) : data);
      });
      appendFileSync(path, text.end());
    } catch (error) {
      rmSync(path);
      throw error;
    }
    this.#extras.push(file);
  }

  keepProfile(folded: string): void {
    writeFileSync(this.#pathOf(FILES.profile), folded);
    this.#extras.push(FILES.profile);
  }

  /** Writes the rest, and gives every file with its hash. */
  async seal(measurement: Measurement, timeline: Timeline): Promise<StoredFile[]> {
    const samples = this.#pathOf(FILES.samples);
    writeFileSync(samples, '');
    for (const column of columnsOf(timeline)) appendFileSync(samples, `${JSON.stringify(column)}\n`);
    writeJson(this.#pathOf(FILES.measurement), measurement);
    const files: StoredFile[] = [];
    for (const file of [FILES.measurement, FILES.samples, FILES.log, ...this.#extras]) {
      files.push(await storedFile(this.#runDir, `${this.name}/${file}`));
    }
    return files;
  }

  discard(): void {
    rmSync(this.#pathOf(''), { recursive: true, force: true });
  }

  #pathOf(file: string): string {
    return join(this.#runDir, this.name, file);
  }
}
