// Refuses arguments that a tool does not declare. Otherwise a tool that ignored `device: "b"` would act on this
// machine.
import { didYouMean } from '../../shared/spelling.ts';

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A JSON Schema and the alternatives and parts that it is made of, with references into `root` followed. */
export function formsOf(schema: unknown, root: Fields, seen = new Set<unknown>()): Fields[] {
  if (!isFields(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const { $ref, anyOf, oneOf, allOf, then, else: otherwise } = schema;
  const steps = typeof $ref === 'string' && $ref.startsWith('#') ? $ref.split('/').slice(1) : undefined;
  const target = steps?.reduce<unknown>((at, step) => (isFields(at) ? at[step] : undefined), root);
  const parts = [target, anyOf, oneOf, allOf, then, otherwise].flat();
  return [schema, ...parts.flatMap((part) => formsOf(part, root, seen))];
}

/** An object takes any name only if its schema says so, or names none. */
export const isOpen = (form: Fields): boolean =>
  Boolean(form.additionalProperties ?? form.patternProperties ?? form.unevaluatedProperties);

function complaints(schemas: unknown[], value: unknown, root: Fields, place: string): string[] {
  const forms = schemas.flatMap((schema) => formsOf(schema, root));
  if (Array.isArray(value)) {
    const items = forms.flatMap((form) => [form.items, form.prefixItems].flat());
    return value.flatMap((item, index) => complaints(items, item, root, `${place}${index}.`));
  }
  const lists = forms.map(({ properties }) => properties).filter(isFields);
  if (!isFields(value) || lists.length === 0) return [];
  const names = lists.flatMap((list) => Object.keys(list));
  return Object.entries(value).flatMap(([name, inner]) => {
    const own = lists.map((list) => list[name]);
    if (names.includes(name)) return complaints(own, inner, root, `${place}${name}.`);
    if (forms.some(isOpen)) return [];
    const advice = name === 'device' ? ' The device_ tools work on a board.' : didYouMean(name, names);
    return `It has no argument "${place}${name}".${advice}`;
  });
}

/** One line for each, or undefined if there is none. `parameters` is the tool's JSON Schema. */
export function unknownArguments(parameters: Fields, input: unknown): string | undefined {
  return complaints([parameters], input, parameters, '').join('\n') || undefined;
}

export function badInput(tool: string, parameters: Fields, why: string): string {
  return `Bad input for ${tool}. Nothing ran.\n${why}\nIt takes ${JSON.stringify(parameters)}`;
}
