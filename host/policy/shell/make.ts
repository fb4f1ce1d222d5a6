// The commands that `make` would run, as far as a Makefile's plain rules and variables show them.
import { posix } from 'node:path';
import { hasOption, optionOf, readArguments } from './options.ts';

const VALUED = '-C -f -I -o -W --directory --file --makefile';
const DEEPEST_VARIABLE = 4;
const LONGEST_LINE = 10_000;

export interface MakeCall {
  folder: string;
  /** From the folder that `make` was started in. */
  file: string;
  /** Targets, and `NAME=value`. */
  words: string[];
}

/** Undefined for a dry run. */
export function makeCall(args: string[]): MakeCall | undefined {
  const parsed = readArguments(args, VALUED);
  if (hasOption(parsed, '-n --dry-run')) return undefined;
  const folder = optionOf(parsed, '-C --directory') ?? '.';
  const name = optionOf(parsed, '-f --file --makefile') ?? 'Makefile';
  // The number in `-j 4` is no target.
  const words = parsed.operands.filter((word) => !/^(\d+|\$\(nproc\))$/.test(word));
  return { folder, file: posix.isAbsolute(name) ? name : posix.join(folder, name), words };
}

/** Each line runs in a shell of its own. Both sides of a condition count. */
export function recipeLines(makefile: string, words: string[]): string[] {
  const variables = new Map([['MAKE', 'make']]);
  const given = new Map(
    words.filter((word) => word.includes('=')).map((word) => [word.split('=')[0], word.replace(/^.*?=/, '')]),
  );
  const expand = (text: string, depth = 0): string =>
    text.slice(0, LONGEST_LINE).replaceAll(/\$\$|\$[({](\w+)[)}]/g, (_all, name?: string) => {
      if (name === undefined) return '$';
      const value = depth < DEEPEST_VARIABLE ? (given.get(name) ?? variables.get(name)) : undefined;
      return value === undefined ? `\${${name}}` : expand(value, depth + 1).slice(0, LONGEST_LINE);
    });
  const split = (text: string): string[] => expand(text).split(/\s+/).filter(Boolean);
  const rules: { targets: string[]; needs: string[]; lines: string[] }[] = [];
  for (const line of makefile.replaceAll(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    const [, name, value = ''] = /^(?:export +)?(\w+) *[:?]*= *([^#]*)/.exec(line) ?? [];
    const [, targets, needs = '', inline = ''] = /^([^\s#:=][^#:=]*)::?([^#;]*);?(.*)/.exec(line) ?? [];
    if (line.startsWith('\t')) rules.at(-1)?.lines.push(line);
    else if (name !== undefined) variables.set(name, value.trim());
    else if (targets !== undefined)
      rules.push({ targets: split(targets), needs: split(needs), lines: [inline] });
  }
  const named = words.filter((word) => !word.includes('='));
  const first = rules.flatMap(({ targets }) => targets).find((target) => !/^\.|%/.test(target));
  const wanted = new Set(named.length > 0 ? named : [first]);
  const lines: string[] = [];
  // A set's loop also visits what is added on the way.
  for (const target of wanted) {
    for (const rule of rules.filter(({ targets }) => targets.some((one) => one === target))) {
      for (const need of rule.needs) wanted.add(need);
      lines.push(...rule.lines);
    }
  }
  return lines.map((line) => expand(line.replace(/^[\s@+-]+/, ''))).filter(Boolean);
}
