// The check file's schema as JSON Schema, for editors. The build writes it to dist/check.schema.json.
import * as z from 'zod';
import { PARSER_NAMES } from '../parsers/parser.ts';
import { UNIT_NAMES } from '../parsers/units.ts';
import { checkSchema, ONE_OR_SEVERAL } from './schema.ts';

type Json = z.core.JSONSchema.BaseSchema;

const DESCRIPTIONS: Record<string, string> = {
  device: 'The board, unless --device names another.',
  hostBuild: 'A command on this machine, before the deploy.',
  deploy: 'A folder or file to copy to the board; or a list, each under its own name.',
  source: 'Scripts that are sourced on the board before every command.',
  build: 'A command on the board, before the clock starts.',
  overlay: 'Scripts that are sourced after the build.',
  env: 'Variables for the commands on the board. They are not expanded.',
  passEnv: 'Variables of this machine to pass on.',
  before: 'A command on the board, before the workload.',
  run: 'The command.',
  processes: 'Several commands by name, in place of run.',
  attach: 'A service that is already running, in place of run.',
  ready: 'Retried until it exits 0. Probes and the clock wait for it.',
  parser: 'The format of the log.',
  frame: 'A pattern: each matching line is one frame.',
  metrics: 'Own metrics by name.',
  probe: 'A command, or several, that observes the workload.',
  ambient: 'true for a probe that gives figures without the workload, as a power meter does.',
  forbid: 'Patterns: a matching line fails the check.',
  after: 'A command once the workload has stopped. Its MOSS lines supply metrics.',
  results: 'Metrics from a JSON file that the run writes.',
  same: 'Results that must not differ from the baseline.',
  expect: 'Criteria, such as "fps >= 30 within 2% for 60s".',
  capture: 'Files to keep as evidence.',
  warmup: 'Not measured, after the first sample.',
  duration: 'The length of the measured interval.',
  window: 'The sliding window for counted frames.',
  maxGap: 'The longest silence allowed.',
  startup: 'How long the first sample is awaited.',
  timeout: 'How long the workload may run.',
};
const EXAMPLES: Record<string, readonly string[]> = { parser: PARSER_NAMES, unit: UNIT_NAMES };
/** In place of a map with one of these keys, that key's value may stand alone. */
const SHORTHANDS = ['run', 'pattern', 'key'];
/** YAML gives these types to text that has no quotes. */
const TEXT: Json = { anyOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] };

const mapValues = (all: object, change: (value: Json, key: string) => Json): Record<string, Json> =>
  Object.fromEntries(Object.entries(all).map(([key, value]) => [key, change(value, key)]));
const isSchema = (value: unknown): value is Json => typeof value === 'object' && !Array.isArray(value);

const either = (...all: Json[]): Json => ({ anyOf: all.flatMap((one): Json[] => one.anyOf ?? [one]) });

/** zod describes a value once it has been tidied. This adds the ways in which it may be written. */
function asWritten(json: Json, isTop = false): Json {
  const { type, items, properties, additionalProperties: values, required = [], anyOf } = json;
  if (anyOf) return either(...anyOf.map((one) => asWritten(one)));
  if (type === 'string' || type === 'number') return TEXT;
  if (type === 'array') return either({ type, items: isSchema(items) ? asWritten(items) : {} }, TEXT);
  if (type !== 'object') return {};
  if (!properties) return { type, additionalProperties: isSchema(values) ? asWritten(values) : true };
  const described = mapValues(properties, (value, key) => ({
    // A key that is left blank is absent.
    ...either(asWritten(value), ...(required.includes(key) ? [] : [{ type: 'null' } as const])),
    description: 'run' in properties ? DESCRIPTIONS[key] : undefined,
    examples: EXAMPLES[key] && [...EXAMPLES[key]],
  }));
  const map: Json = { type, properties: described, required, additionalProperties: false };
  return !isTop && SHORTHANDS.some((key) => key in properties) ? either(map, TEXT) : map;
}

function convert(schema: z.core.$ZodType): Json {
  return z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // zod takes any key that is tidied first for one that may be left out.
      if (zodSchema instanceof z.ZodObject) {
        const { shape } = zodSchema;
        jsonSchema.required = Object.keys(shape).filter((key) => !shape[key].safeParse(undefined).success);
      }
      const item = ONE_OR_SEVERAL.get(zodSchema);
      if (item) jsonSchema.anyOf = [convert(item), { type: 'array', items: convert(item) }];
    },
  });
}

export function checkJsonSchema(): Json {
  const about = { $schema: 'http://json-schema.org/draft-07/schema#', title: 'A moss check' } as const;
  return { ...about, ...asWritten(convert(checkSchema), true) };
}
