// A stored run, or its JSON export, as the baseline. Only its log is read, so an export needs no evidence beside it.
import * as z from 'zod';
import type { Check } from '../../../shared/check/check.ts';
import { messageOf, refuse } from '../../../shared/error.ts';
import { readStart } from '../../../shared/read-start.ts';
import { maskedCopy } from '../../../shared/secrets.ts';
import { decodeText } from '../../../shared/text.ts';
import type { ComparisonTerms } from '../../ledger/events/plan.ts';
import { boundedBy, isPartial, rowFor } from './objective.ts';

const LARGEST_BYTES = 64 * 2 ** 20;
const EXPORT = 'moss runs export RUN --format json > baseline.json';

const rows = z.array(
  z.object({ device: z.string(), criterion: z.string(), observed: z.number().nullable() }),
);
const measured = {
  criteria: rows,
  figures: z.array(z.object({ metric: z.string(), partial: z.boolean() })).optional(),
};
const roundStarted = z.object({
  type: z.literal('round_started'),
  round: z.number(),
  definedBy: z.string(),
  check: z.looseObject({ name: z.string() }),
  profile: z.boolean().optional(),
  step: z.object({ isBaseline: z.boolean().optional() }).optional(),
});
const measurementJudged = z.object({
  type: z.literal('measurement_judged'),
  round: z.number(),
  ...measured,
});
/** What `--json` prints, to which an export adds the events. */
const storedRun = z.object({
  runId: z.string(),
  kind: z.string(),
  goal: z.string(),
  startedAt: z.number(),
  ...measured,
  variants: z.array(z.unknown()).default([]),
  events: z.array(z.unknown()).default([]),
});
const storedRuns = z.union([
  z.object({ version: z.literal(1), runs: z.array(storedRun) }).transform(({ runs }) => runs),
  storedRun.extend({ version: z.literal(1) }).transform((run) => [run]),
]);

/** The runs of one build. */
export interface StoredBaseline {
  runId: string;
  name: string;
  isSweep: boolean;
  /** Absent in a bare record. */
  round?: z.infer<typeof roundStarted>;
  runs: z.infer<z.ZodObject<typeof measured>>[];
}

const allOf = <T>(schema: z.ZodType<T>, values: unknown[]): T[] =>
  values.flatMap((value) => schema.safeParse(value).data ?? []);

/** `run` is a record with its `events`. Of a goal's many builds, the last counts. */
export function baselineIn(run: unknown): StoredBaseline {
  const { runId, kind, goal, criteria, figures, variants, events } = storedRun.parse(run);
  const all = allOf(roundStarted, events).filter(({ step }) => !step?.isBaseline);
  const rounds = kind === 'check' ? all : all.filter(({ definedBy }) => definedBy === 'user').slice(-1);
  const round = rounds.at(-1);
  const judged = allOf(measurementJudged, events).filter((one) =>
    rounds.some((it) => it.round === one.round),
  );
  const runs = round ? judged : [{ criteria, figures }];
  return { runId, name: round?.check.name ?? goal, isSweep: variants.length > 0, round, runs };
}

/** Of an export's runs, the newest of this check. */
export function readExport(path: string, name: string): StoredBaseline {
  let value: unknown;
  try {
    const bytes = readStart(path, LARGEST_BYTES + 1);
    if (bytes.length > LARGEST_BYTES) throw new Error('it is over 64 MiB.');
    value = JSON.parse(decodeText(bytes));
  } catch (error) {
    // The parser's message would quote the file, which may be anything.
    const why = error instanceof SyntaxError ? 'it is not JSON, or is cut short.' : messageOf(error);
    refuse(`The baseline ${path} cannot be read: ${why}`, EXPORT);
  }
  const runs = storedRuns.safeParse(value).data ?? [];
  const found = runs.toSorted((a, b) => b.startedAt - a.startedAt).map(baselineIn);
  return (
    found.find((one) => one.name === name) ??
    found[0] ??
    refuse(`${path} holds no run that this moss can read.`, EXPORT)
  );
}

const CONDITIONS = {
  run: 'command',
  build: 'build command',
  env: 'environment',
  warmupMs: 'warm-up',
  durationMs: 'duration',
  windowMs: 'window',
};

function differences({ round }: StoredBaseline, check: Check, isProfiled: boolean): string[] {
  if (!round) return [];
  const today = new Map(Object.entries(maskedCopy(check)));
  const others = Object.entries(CONDITIONS)
    .filter(([key]) => JSON.stringify(round.check[key]) !== JSON.stringify(today.get(key)))
    .map(([, words]) => words);
  return [
    ...(others.length > 0 ? [`The baseline had another ${others.join(', ')}.`] : []),
    ...((round.profile ?? false) === isProfiled
      ? []
      : ['Only one side was profiled, which takes some time.']),
  ];
}

/** The baseline's values for each board and figure. Refuses one that cannot be compared with. */
export function figuresIn(
  baseline: StoredBaseline,
  { check, devices, profile = false }: { check: Check; devices: string[]; profile?: boolean },
): { stored: NonNullable<ComparisonTerms['stored']>; notes: string[] } {
  const { runId, name, runs } = baseline;
  const show = `moss runs show ${runId}`;
  if (name !== maskedCopy(check).name) {
    const problem = `Run ${runId} is of another check: "${name.slice(0, 80)}", and not "${check.name}".`;
    refuse(problem, 'Name a run of this check: moss runs --kind check');
  }
  if (baseline.isSweep) refuse(`Run ${runId} is a sweep, and has no one figure to compare with.`, show);
  const boards = [...new Set(runs.flatMap(({ criteria }) => criteria).map(({ device }) => device))];
  // A CI runner's board may have another name each day.
  const only = boards.length === 1 && devices.length === 1 ? boards[0] : undefined;
  const valuesOf = (device: string, metric: string): number[] =>
    runs.flatMap(
      (run) =>
        rowFor(
          run.criteria.filter((row) => row.device === (only ?? device)),
          { metric },
        )?.observed ?? [],
    );
  const bounded = boundedBy(check);
  if (runs.some(({ figures }) => bounded.some((figure) => isPartial(figures, figure))))
    refuse(`Run ${runId} ended early, so its figures are not those of a whole run.`, show);
  const wanted = bounded.map(({ metric }) => metric);
  const lacking = wanted.filter((metric) => devices.every((device) => valuesOf(device, metric).length === 0));
  if (lacking.length === wanted.length) {
    const absent = only === undefined && boards.length > 0 ? ` on ${devices.join(', ')}` : '';
    refuse(`Run ${runId} has no ${wanted.join(' or ')}${absent} to compare with.`, show);
  }
  const stored = devices.flatMap((device) =>
    wanted
      .filter((metric) => !lacking.includes(metric))
      .map((metric) => ({ device, metric, values: valuesOf(device, metric) })),
  );
  const gap = stored.find(({ values }) => values.length === 0);
  if (gap) refuse(`Run ${runId} has no ${gap.metric} on ${gap.device} to compare with.`, show);
  const notes = [
    ...(lacking.length > 0 ? [`Not compared, as the baseline has none: ${lacking.join(', ')}.`] : []),
    ...(only === undefined || only === devices[0]
      ? []
      : [`The baseline was measured on another board: ${only}.`]),
    ...differences(baseline, check, profile),
  ];
  return { stored, notes };
}
