// A check's `results:`: figures from a JSON file that this job wrote.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../shared/error.ts';
import type { Measurement__Output } from '../../shared/generated/moss/board/v1/Measurement.ts';
import type { Reading } from '../../shared/parsers/parser.ts';
import { readResults } from '../../shared/parsers/results.ts';
import { pathFrom } from './shell.ts';

type Plan = NonNullable<Measurement__Output['results']>;

const LARGEST_MB = 16;

const STALE = 'is from before this run, which did not write it again.';

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
/** Holds no time, since `touch` changes that. */
const stampOf = (path: string, bytes: Buffer): string =>
  `${statSync(path, { bigint: true }).ino} ${createHash('sha256').update(bytes).digest('hex')}`;

function bytesOf(path: string): Buffer {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) throw new Error('was not written.');
  if (!file.isFile()) throw new Error('is not a regular file.');
  if (file.size > LARGEST_MB * 2 ** 20)
    throw new Error(`is over ${LARGEST_MB} MB. Have after: write a summary of it.`);
  return readFileSync(path);
}

export class ResultFile {
  readonly #plan: Plan;
  readonly #path: string;
  #earlier: string | undefined;
  #moved: { from: string; to: string } | undefined;

  /**
   * Before the workload starts. An earlier file is set aside, as nothing else tells one that was written again with
   * the same figures from one that was touched. A running service's file stays, and so has to change.
   */
  constructor(plan: Plan, cwd: string, isAttached: boolean) {
    this.#plan = plan;
    this.#path = pathFrom(cwd, plan.file);
    try {
      this.#earlier = stampOf(this.#path, bytesOf(this.#path));
      if (isAttached) return;
      const from = realpathSync(this.#path);
      const to = join(dirname(from), `.${basename(from)}.moss-earlier`);
      renameSync(from, to);
      this.#moved = { from, to };
    } catch {
      // There is no file that could pass for a result, or it cannot be moved and has to change too.
    }
  }

  /** However the job ended. The earlier file comes back unless the job wrote another. */
  close(): void {
    if (!this.#moved || !existsSync(this.#moved.to)) return;
    const { from, to } = this.#moved;
    if (sizeOf(from) === 0) renameSync(to, from);
    else rmSync(to);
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
    if (this.#moved && sizeOf(this.#path) === 0) throw new Error(STALE);
    const bytes = bytesOf(this.#path);
    if (stampOf(this.#path, bytes) === this.#earlier)
      throw new Error('holds just what it held before this run. If that is right, remove it in before:.');
    return bytes;
  }
}
