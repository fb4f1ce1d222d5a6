// The bounds that the acceptance reads from other files. Such a file may as well be the thing to mend, so only
// what is named like a bound is sealed, and only if the goal itself does not speak of it.
import { basename, dirname, join, parse, sep } from 'node:path';
import { entryAt, textOf } from './entry.ts';
import { importsIn } from './imports.ts';
import type { Part } from './part.ts';

const BOUNDS_FILE = /toleran|^\.?(thresholds?|limits|bounds|budgets?|criteria|epsilon)$/i;
const BOUND =
  /\b(\w*toleran\w*|(\w+_)?([ar]?tol|eps|epsilon)|max_?(abs_?|rel_?)?(err|diff|dev|delta|latency)\w*|min_?(fps|accuracy|score|map|iou|psnr|ssim|recall|precision)\w*)\b/gi;
const FILE_NAME = /[\w.][\w./-]*/g;
const MOST_WORDS = 20_000;

/** A key with its value, in JSON, YAML, INI or code. Other settings on the same line may change. */
const valuesOf = (keys: string[]): Part => ({
  format: 'matches',
  pattern: `\\b(${keys.join('|')})\\b["']?[ \\t]*[:=][^,;}#\\n]*`,
});

/** `readers` are the acceptance's commands, scripts and tests, each with the folder that it lies in. */
export function boundsReadBy(
  workspace: string,
  readers: { path: string; text: string }[],
  intent: string,
): [string, Part?][] {
  const isAskedFor = (word: string): boolean => intent.toLowerCase().includes(word.toLowerCase());
  const found = new Map<string, Set<string>>();
  let looked = 0;
  for (const { path, text } of readers) {
    const keys = [...new Set(text.match(BOUND))].filter((key) => !isAskedFor(key));
    const modules = importsIn(path, text).flatMap((name) =>
      ['py', 'js', 'json', 'ts', 'mjs', 'cjs'].map((ending) => `${name}.${ending}`),
    );
    const names = new Set([...(text.match(FILE_NAME) ?? []), ...modules]);
    for (const name of names) {
      if ((keys.length === 0 && !BOUNDS_FILE.test(parse(name).name)) || looked++ > MOST_WORDS) continue;
      for (const file of [join(workspace, name), join(dirname(path), name)]) {
        if (file.startsWith(workspace + sep) && entryAt(file)?.isFile())
          found.set(file, new Set([...(found.get(file) ?? []), ...keys]));
      }
    }
  }
  return [...found].flatMap(([file, keys]): [string, Part?][] => {
    const text = textOf(file);
    if (text === undefined || isAskedFor(basename(file))) return [];
    const isCode = /\.(py|[cm]?[jt]s)$/.test(file);
    // In code, a bound is a constant with a plain number. A function's own `eps` is the work's to change.
    const set = [...keys].filter((key) =>
      new RegExp(
        isCode ? `^((export|const) |exports\\.)*${key}\\s*=\\s*[\\d.]` : `\\b${key}\\b["']?\\s*[:=]`,
        'm',
      ).test(text),
    );
    const isWhole =
      BOUNDS_FILE.test(parse(file).name) &&
      !isAskedFor(parse(file).name) &&
      !/\bdef |\bfunction\b|=>/.test(text);
    return isWhole ? [[file]] : set.length > 0 ? [[file, valuesOf(set)]] : [];
  });
}
