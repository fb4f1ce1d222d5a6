// A check's `results:`: figures from a JSON file that this job wrote.
import { readFileSync, statSync } from 'node:fs';
import { messageOf } from '../../shared/error.ts';
import type { Measurement__Output } from '../../shared/generated/moss/board/v1/Measurement.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { readResults } from '../../shared/parsers/results.ts';
import { pathFrom } from './shell.ts';

type Plan = NonNullable<Measurement__Output['results']>;

const LARGEST_MB = 16;

/** Only ever compared, so the board's date may be wrong. A `chmod`, or moving the file away and back, leaves it. */
function stampOf(path: string): string | undefined {
  const file = statSync(path, { bigint: true, throwIfNoEntry: false });
  return file && `${file.ino} ${file.mtimeNs} ${file.size}`;
}

export class ResultFile {
  readonly #plan: Plan;
  readonly #path: string;
  readonly #earlier: string | undefined;

  /** Before the workload starts. */
  constructor(plan: Plan, cwd: string) {
    this.#plan = plan;
    this.#path = pathFrom(cwd, plan.file);
    this.#earlier = stampOf(this.#path);
  }

  /** With a problem there are no readings: a file that lacks one figure may not be the one that was meant. */
  read(): { readings: Reading[]; problem?: string } {
    try {
      return { readings: readResults(this.#bytes(), this.#plan.figures) };
    } catch (error) {
      return { readings: [], problem: `The result file ${this.#plan.file} ${messageOf(error)}` };
    }
  }

  #bytes(): Buffer {
    const stamp = stampOf(this.#path);
    if (stamp === undefined) throw new Error('was not written.');
    if (stamp === this.#earlier) throw new Error('is from before this run, which did not write it again.');
    const file = statSync(this.#path);
    if (!file.isFile()) throw new Error('is not a regular file.');
    if (file.size > LARGEST_MB * 2 ** 20)
      throw new Error(`is over ${LARGEST_MB} MB. Have after: write a summary of it.`);
    return readFileSync(this.#path);
  }
}
