// A check as it is written and as it is stored.
import type * as z from 'zod';
import { Exit, MossError } from '../error.ts';
import { checkSchema } from './schema.ts';

export type Path = readonly PropertyKey[];

/** A mistake in a check, with its place there. */
export class CheckError extends MossError {
  readonly path: Path;

  constructor(path: Path, message: string, next?: string) {
    super(Exit.usage, message, { next });
    this.path = path;
  }
}

export const SMALLEST = 'A check needs "run: COMMAND" and "expect: [fps >= 30 for 10s]".';
const RESULTS = 'Write "results: { file: score.json, metrics: { map: metrics.mAP50 } }".';

function errorFor([issue]: z.core.$ZodIssue[]): CheckError {
  const path = issue?.path ?? [];
  if (issue?.code === 'custom' && issue.params) return new CheckError(path, issue.message, issue.params.next);
  const key = path.filter((step) => typeof step === 'string').join('.');
  if (key === '') return new CheckError(path, 'This is not a set of "key: value" lines.', SMALLEST);
  if (
    issue?.input === undefined &&
    /^(expect|(probe|processes\..*)\.run|results\.(file|metrics(\..*\.key)?))$/.test(key)
  ) {
    return new CheckError(path, `"${key}" is missing.`, key.startsWith('results') ? RESULTS : SMALLEST);
  }
  const subject = typeof path.at(-1) === 'number' ? `Each item of "${key}"` : `"${key}"`;
  return new CheckError(path, `${subject} ${issue?.message}.`, `Correct "${key}", and run it again.`);
}

/** Passing the schema through here makes tsc spell its types out, so that the SDK's declarations need no zod. */
function readerOf<Stored, Written>(
  schema: z.ZodType<Stored, Written>,
): { read(value: unknown): Stored; written?: Written } {
  return {
    read(value) {
      const result = schema.safeParse(value, { reportInput: true, jitless: true });
      if (!result.success) throw errorFor(result.error.issues);
      return result.data;
    },
  };
}

export const checkKeys = readerOf(checkSchema);

/** The keys of a check file. Durations have their unit, as in `30s`. */
export type WrittenCheck = Omit<NonNullable<typeof checkKeys.written>, 'version'>;

/** A check as a log holds it: validated, with its host paths absolute and its durations in milliseconds. */
export interface Check extends ReturnType<typeof checkKeys.read> {
  name: string;
  /** The check file, if it came from one. */
  file?: string;
  /** What its paths were relative to. */
  dir: string;
  /** In a goal: the deployed files that `after` and the probes judge by, each with its SHA-256. */
  sealed?: Record<string, string>;
}
