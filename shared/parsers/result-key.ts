// The way to a figure in a JSON file: `metrics.mAP50`, `results[0].mean`, `benchmarks[name=resize/640].real_time`.
import { didYouMean } from '../spelling.ts';

/** The value, and the object or list that holds it. */
export type Found = { value: unknown; holder: object } | { problem: string };

const MOST_NAMED = 8;
/** What names a row in the files of Google Benchmark, hyperfine and most others. */
const ROW_NAMES = ['name', 'command', 'id', 'label'];

const isHolder = (value: unknown): value is object => typeof value === 'object' && value !== null;
export const memberOf = (holder: unknown, key: string): unknown =>
  isHolder(holder) && Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
const unquoted = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/, '$2');
const textOf = (value: unknown): string | undefined =>
  ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : undefined;
const nameOf = (row: unknown): string | undefined =>
  ROW_NAMES.map((key) => textOf(memberOf(row, key))).find(Boolean);

/** Each way to read the next step, shortest first. Real keys and names hold dots and brackets, so the file decides. */
function* stepsOf(path: string): Generator<[step: string, rest: string]> {
  const isBracketed = path.startsWith('[');
  for (const { index } of path.matchAll(isBracketed ? /\](?=[.[]|$)/g : /[.[]|$/g)) {
    const rest = path.slice(isBracketed ? index + 1 : index).replace(/^\./, '');
    yield [unquoted(path.slice(isBracketed ? 1 : 0, index)), rest];
  }
}

function itemsFor(holder: object, step: string): unknown[] {
  if (step === '*' && !Object.hasOwn(holder, step)) return Object.values(holder);
  if (!Array.isArray(holder)) return Object.hasOwn(holder, step) ? [memberOf(holder, step)] : [];
  if (/^-?\d+$/.test(step)) return holder.slice(Number(step), Number(step) + 1 || undefined);
  const named = holder.filter((row) => nameOf(row) === step);
  const [, key, wanted = ''] = /^([^=]+)=(.*)$/.exec(step) ?? [];
  if (named.length > 0 || key === undefined) return named;
  return holder.filter((row) => textOf(memberOf(row, key.trim())) === unquoted(wanted));
}

function absence(holder: unknown, step: string): Found {
  if (!isHolder(holder))
    return { problem: `"${step}" is looked for inside ${JSON.stringify(holder).slice(0, 40)}.` };
  const names = Array.isArray(holder)
    ? [...new Set(holder.flatMap((row) => nameOf(row) ?? []))]
    : Object.keys(holder);
  const more = names.length > MOST_NAMED ? ', …' : '';
  const held = names.length > 0 ? ` There are: ${names.slice(0, MOST_NAMED).join(', ')}${more}.` : '';
  const what = Array.isArray(holder) ? `the list of ${holder.length} has no row` : 'there is no key';
  return { problem: `${what} "${step}".${didYouMean(step.replace(/^name=/, ''), names)}${held}` };
}

/** Several values for a list of numbers, for `[*]`, and for rows with one name. Never none. */
export function valuesAt(holder: unknown, path: string): Found[] {
  const steps = [...stepsOf(path)];
  let failed: Found[] | undefined;
  for (const [step, rest] of steps) {
    if (!isHolder(holder)) break;
    const found = itemsFor(holder, step).flatMap((item): Found[] => {
      if (rest !== '') return valuesAt(item, rest);
      const values = Array.isArray(item) ? item : [item];
      return values.length > 0
        ? values.map((value) => ({ value, holder }))
        : [{ problem: 'that list is empty.' }];
    });
    if (found.length === 0) continue;
    if (found.every((one) => 'value' in one)) return found;
    failed = found;
  }
  return failed ?? [absence(holder, steps[0]?.[0] ?? path)];
}
