// The keys of a check, and what each may hold.
import * as z from 'zod';
import { parseDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { didYouMean } from '../../../shared/spelling.ts';

export type Path = readonly PropertyKey[];

/** A mistake in a check, with its place there. */
export class CheckError extends MossError {
  readonly path: Path;

  constructor(path: Path, message: string, next?: string) {
    super(Exit.usage, message, { next });
    this.path = path;
  }
}

export const LONGEST_MS = 7 * 86_400_000;
const FORMAT = 1;
const MOST_ITEMS = 100;

/** `maxGap`, `max_gap` and `Max Gap` are one key. */
export function plainKey(key: string): string {
  return key.toLowerCase().replaceAll(/[-_\s]/g, '');
}

const isMap = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || (typeof value === 'string' && value.trim() === '');

/** A map with these keys in any spelling. A key that is left blank is absent. */
function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  return z.preprocess(
    (value, context) => {
      if (!isMap(value)) return value;
      const found = new Map<string, unknown>();
      for (const [written, item] of Object.entries(value)) {
        const key = known.find((name) => plainKey(name) === plainKey(written));
        const complain = (message: string, next: string): void =>
          context.addIssue({ code: 'custom', path: [written], message, params: { next } });
        if (key === undefined) {
          const problem = `There is no key "${written.slice(0, 60)}".${didYouMean(written, known)}`;
          complain(problem, `Use only these keys: ${known.join(', ')}.`);
        } else if (found.has(key)) complain(`"${key}" is given twice.`, 'Keep one of them.');
        else found.set(key, isBlank(item) ? undefined : item);
      }
      return Object.fromEntries(found);
    },
    z.object(shape, 'must be a set of "key: value" lines'),
  );
}

const asText = (value: unknown): unknown =>
  typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
const verbatim = z.preprocess(
  asText,
  z
    .string('must be text; put quotes around it if it holds ": " or begins with [ or {')
    .regex(/^[^\0]*$/, 'holds a NUL character'),
);
const text = verbatim.transform((value) => value.trim());

/** A list, or text with an item on each line. */
const list = z.preprocess(
  (value) =>
    (Array.isArray(value) ? value : typeof value === 'string' ? value.split('\n') : undefined)?.filter(
      (item) => !isBlank(item),
    ) ?? value,
  z.array(text, 'must be a list').max(MOST_ITEMS, `may hold ${MOST_ITEMS} items at most`),
);

function duration(leastMs: number): z.ZodType<number | undefined> {
  return text
    .transform(parseDuration)
    .pipe(
      z
        .number('must be a duration with its unit, such as 500ms, 30s or 5m')
        .min(leastMs, 'must be above 0')
        .max(LONGEST_MS, 'may be 7 days at most'),
    )
    .optional();
}

const reading = {
  parser: text.optional(),
  frame: verbatim.optional(),
  metrics: z
    .record(z.string(), verbatim, "must give each name a pattern: { queue: 'queue=(\\d+)' }")
    .optional(),
};

const schema = fields({
  version: text
    .refine((value) => Number(value) === FORMAT, `must be ${FORMAT}; a later one needs a newer moss`)
    .optional(),
  name: text.optional(),
  device: text.optional(),
  deploy: text.optional(),
  source: list.optional(),
  build: text.optional(),
  buildTimeout: duration(1),
  overlay: list.optional(),
  env: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/),
      z.preprocess((value) => value ?? '', verbatim),
      'must be names with their values, as in { ROS_DOMAIN_ID: 42 }',
    )
    .optional(),
  passEnv: list
    .refine(
      (names) => names.every((name) => /^[A-Za-z_]\w*$/.test(name)),
      'must list the names of variables, as in [HF_TOKEN]',
    )
    .optional(),
  run: text,
  ...reading,
  probe: z
    .preprocess(
      (value) => (typeof value === 'string' ? { run: value } : value),
      fields({ run: text, ...reading }),
    )
    .optional(),
  expect: list.refine((items) => items.length > 0, 'needs at least one criterion'),
  warmup: duration(0),
  duration: duration(1),
  window: duration(1),
  maxGap: duration(1),
  startup: duration(1),
  timeout: duration(1),
  grace: duration(1),
  capture: list
    .refine(
      (globs) => !globs.some((glob) => /^[/~]|(^|\/)\.\.(\/|$)/.test(glob)),
      'can name only files inside the folder that "run" starts in',
    )
    .optional(),
});

export type Written = z.output<typeof schema>;

const SMALLEST = 'A check needs "run: COMMAND" and "expect: [fps >= 30 for 10s]".';

export function readFields(value: unknown): Written {
  const { data, error } = schema.safeParse(value, { reportInput: true });
  if (data) return data;
  const [issue] = error.issues;
  const path = issue?.path ?? [];
  if (issue?.code === 'custom' && issue.params) throw new CheckError(path, issue.message, issue.params.next);
  const key = path.filter((step) => typeof step === 'string').join('.');
  if (key === '') throw new CheckError(path, 'This is not a set of "key: value" lines.', SMALLEST);
  if (issue?.input === undefined && /^(run|expect|probe\.run)$/.test(key)) {
    throw new CheckError(path, `"${key}" is missing.`, SMALLEST);
  }
  const subject = typeof path.at(-1) === 'number' ? `Each item of "${key}"` : `"${key}"`;
  throw new CheckError(path, `${subject} ${issue?.message}.`, `Correct "${key}", and run it again.`);
}
