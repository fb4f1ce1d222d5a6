// The keys of a check, each declared once. The types in check.ts, and so the log's and the SDK's, follow from here.
import * as z from 'zod';
import { parseDuration } from '../duration.ts';
import { MossError } from '../error.ts';
import { fittingUnit } from '../parsers/metrics.ts';
import type { ParserSpec } from '../parsers/parser.ts';
import { didYouMean } from '../spelling.ts';

export const LONGEST_MS = 7 * 86_400_000;
const FORMAT = 1;
const MOST_ITEMS = 100;
const MOST_PARTS = 16;
export const VARIABLE = /^[A-Za-z_]\w*$/;

/** `maxGap`, `max_gap` and `Max Gap` are one key. */
export function plainKey(key: string): string {
  return key.toLowerCase().replaceAll(/[-_\s]/g, '');
}

const isMap = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || (typeof value === 'string' && value.trim() === '');

/** A map with these keys in any spelling. A key that is left blank is absent. */
function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>, z.input<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  return z.preprocess(
    (value: z.input<z.ZodObject<Shape>>, context) => {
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

// The type of a preprocess step's argument is what the SDK's users may write. At run time it may be anything.
const asText = (value: unknown): unknown =>
  typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
const verbatim = z.preprocess(
  (value: string) => asText(value),
  z
    .string('must be text; put quotes around it if it holds ": " or begins with [ or {')
    .regex(/^[^\0]*$/, 'holds a NUL character'),
);
const text = verbatim.transform((value) => value.trim());

/** A list, or text with an item on each line. */
const list = z.preprocess(
  (value: string | string[]) =>
    (Array.isArray(value) ? value : typeof value === 'string' ? value.split('\n') : undefined)?.filter(
      (item) => !isBlank(item),
    ) ?? value,
  z.array(text, 'must be a list').max(MOST_ITEMS, `may hold ${MOST_ITEMS} items at most`),
);

function duration(leastMs: number): z.ZodOptional<z.ZodType<number, string>> {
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

const ownMetric = fields({ pattern: verbatim.optional(), unit: text.optional() });

/** Puts moss's spelling in the place of each `unit`, and refuses one that does not fit its metric. */
function withFittingUnits<Item extends { unit?: string | undefined }>(
  metrics: Record<string, Item>,
  context: z.RefinementCtx,
): Record<string, Item> {
  for (const [name, item] of Object.entries(metrics)) {
    try {
      item.unit &&= fittingUnit(name.toLowerCase(), item.unit);
    } catch (error) {
      if (!(error instanceof MossError)) throw error;
      context.addIssue({
        code: 'custom',
        path: [name],
        message: error.message,
        params: { next: error.next },
      });
    }
  }
  return metrics;
}

const reading = {
  parser: text.default('moss'),
  frame: verbatim.optional(),
  metrics: z
    .record(
      z.string(),
      z
        .preprocess(
          (value: string | z.input<typeof ownMetric>) => (isMap(value) ? value : { pattern: value }),
          ownMetric,
        )
        .refine(({ pattern, unit }) => pattern ?? unit, 'needs a pattern, a unit or both'),
      "must give each name a pattern: { queue: 'queue=(\\d+)' }",
    )
    .transform(withFittingUnits)
    .optional(),
};

/** A check keeps `parser`, `frame` and `metrics` together, as the board takes them. */
function parserOf({ parser, frame, metrics }: z.output<z.ZodObject<typeof reading>>): ParserSpec {
  const own = Object.entries(metrics ?? {});
  const patterns = own.flatMap(([name, { pattern }]): [string, string][] =>
    pattern ? [[name, pattern]] : [],
  );
  const units = own.flatMap(([name, { unit }]): [string, string][] =>
    unit ? [[name.toLowerCase(), unit]] : [],
  );
  return {
    name: parser.toLowerCase(),
    frame,
    metrics: metrics && Object.fromEntries(patterns),
    ...(units.length > 0 && { units: Object.fromEntries(units) }),
  };
}

const partName = text.refine(
  (name) => /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,39}$/u.test(name),
  'must be a name of up to 40 letters, digits, dots, dashes and underscores',
);

/** A command alone stands for `{ run: COMMAND }`. */
function command<Stored, Written>(schema: z.ZodType<Stored, Written>): z.ZodType<Stored, string | Written> {
  return z.preprocess(
    (value: string | Written) => (typeof value === 'string' ? { run: value } : value),
    schema,
  );
}

/** For the JSON Schema, which cannot see into these: each with the schema of its items. */
export const ONE_OR_SEVERAL = new WeakMap<z.core.$ZodType, z.core.$ZodType>();

/** Unlike a union, this keeps the message of the one alternative that was meant. */
function oneOrSeveral<Stored, Written>(
  schema: z.ZodType<Stored, Written>,
): z.ZodType<Stored | Stored[], Written | Written[]> {
  const several = z.array(schema).max(MOST_PARTS, `may hold ${MOST_PARTS} items at most`);
  const either = z.custom<Written | Written[]>();
  ONE_OR_SEVERAL.set(either, schema);
  return either.transform((value, context) => {
    const { success, data, error } = (Array.isArray(value) ? several : schema).safeParse(value, {
      reportInput: true,
    });
    if (success) return data;
    for (const issue of error.issues) context.addIssue({ ...issue });
    return z.NEVER;
  });
}

const yesOrNo = z
  .preprocess((value: boolean | string) => value, text)
  .refine((value) => /^(true|false|yes|no)$/i.test(value), 'must be true or false')
  .transform((value) => /^(true|yes)$/i.test(value));

const probe = command(
  fields({ run: text, ...reading, name: partName.optional(), ambient: yesOrNo.optional() }),
).transform((written) => ({
  run: written.run,
  parser: parserOf(written),
  ...(written.name && { name: written.name }),
  ...(written.ambient && { ambient: true }),
}));

/** A process that says nothing of how to read it has no `parser`, and is read with the check's. */
const processes = z
  .record(
    z.string(),
    command(fields({ run: text, ...reading, parser: text.optional() })),
    'must give each name a command, as in { camera: ./camera }',
  )
  .transform((written) =>
    Object.entries(written).map(([name, { run, parser, frame, metrics }]) => ({
      name,
      run,
      ...((parser ?? frame ?? metrics) && { parser: parserOf({ parser: parser ?? 'moss', frame, metrics }) }),
    })),
  )
  .refine((all) => all.length > 0 && all.length <= MOST_PARTS, `must name from 1 to ${MOST_PARTS} commands`)
  .refine(
    (all) => all.every(({ name }) => partName.safeParse(name).data === name),
    'must have names of up to 40 letters, digits, dots, dashes and underscores',
  );

const attach = fields({
  app: text.optional(),
  unit: text.optional(),
  pid: z
    .preprocess((value: number | string) => value, text)
    .refine((value) => /^[1-9]\d{0,6}$/.test(value), 'must be the number of a process')
    .transform(Number)
    .optional(),
  log: text.optional(),
}).refine(
  ({ app, unit, pid }) => [app, unit, pid].filter(Boolean).length === 1,
  'must name one of app, unit and pid, as in { unit: camera }',
);

const resultKey = fields({ key: text, unit: text.optional() });
const results = fields({
  file: text,
  metrics: z
    .record(
      z.string(),
      z.preprocess(
        (value: string | z.input<typeof resultKey>) => (isMap(value) ? value : { key: value }),
        resultKey,
      ),
      'must give each name its key in the file, as in { map: metrics.mAP50 }',
    )
    .refine((all) => Object.keys(all).length > 0, 'must name at least one figure')
    .transform(withFittingUnits),
});

const globs = list.refine(
  (all) => !all.some((glob) => /^[/~]|(^|\/)\.\.(\/|$)/.test(glob)),
  'can name only files inside the folder that "run" starts in',
);

/** Names, as a list or with commas between them. */
const names = list.transform((all) => all.flatMap((item) => item.split(/\s*,\s*/)).filter(Boolean));

const same = fields({
  by: text.optional(),
  metrics: names.optional(),
  files: globs.optional(),
  except: names.optional(),
  within: text
    .refine(
      (value) =>
        /^(\d+\.?\d*|\.\d+)(e-?\d+)? ?%?$/i.test(value) && !(value.endsWith('%') && parseFloat(value) >= 100),
      'must be a percentage below 100, such as 1%, or a number, such as 0.001',
    )
    .optional(),
});

/**
 * A log holds a signature of each check's JSON, and an old run resumes only if its file still gives that JSON.
 * So these keep their order, and a new key has no default.
 */
const keys = fields({
  version: text
    .refine((value) => Number(value) === FORMAT, `must be ${FORMAT}; a later one needs a newer moss`)
    .optional(),
  name: text.optional(),
  device: text.optional(),
  hostBuild: text.optional(),
  deploy: oneOrSeveral(text)
    .refine(
      (paths) => !Array.isArray(paths) || (paths.length > 0 && !paths.includes('')),
      'must name at least one path, and no empty one',
    )
    .optional(),
  source: list.default([]),
  build: text.optional(),
  overlay: list.default([]),
  env: z
    .record(
      z.string().regex(VARIABLE),
      z.preprocess((value: string | number) => value ?? '', verbatim),
      'must be names with their values, as in { ROS_DOMAIN_ID: 42 }',
    )
    .default({}),
  /** The names of host variables. Their values are read when a job starts, and stored nowhere. */
  passEnv: list
    .refine(
      (names) => names.every((name) => VARIABLE.test(name)),
      'must list the names of variables, as in [HF_TOKEN]',
    )
    .optional(),
  before: text.optional(),
  run: text.optional(),
  processes: processes.optional(),
  attach: attach.optional(),
  ready: text.optional(),
  ...reading,
  probe: oneOrSeveral(probe).optional(),
  forbid: list.optional(),
  after: text.optional(),
  results: results.optional(),
  expect: list.refine((items) => items.length > 0, 'needs at least one criterion'),
  /** Results that must be those of the baseline. */
  same: same.optional(),
  capture: globs.default([]),
  warmup: duration(0),
  duration: duration(1),
  window: duration(1),
  maxGap: duration(1),
  startup: duration(1),
  timeout: duration(1),
  buildTimeout: duration(1),
  grace: duration(1),
});

const optional = <T>(values: T): Partial<T> => values;

/** From the keys as they are written to the keys as they are stored. One that is not named here stays as it is. */
export const checkSchema = keys.transform((written) => {
  const { version: _, frame, metrics, ...given } = written;
  const { warmup, duration, window, maxGap, startup, timeout, buildTimeout, grace, ...rest } = given;
  const times = optional({
    warmupMs: warmup,
    durationMs: duration,
    windowMs: window,
    maxGapMs: maxGap,
    startupMs: startup,
    timeoutMs: timeout,
    buildTimeoutMs: buildTimeout,
    graceMs: grace,
  });
  return { ...rest, parser: parserOf({ parser: rest.parser, frame, metrics }), ...times };
});
