// Seals part of a file. Some files hold both the test setup and things that the work must change, such as dependencies.
import { makeLines, onlyAddsSources } from './makefile.ts';

export type Part =
  /** Values in a JSON file, each by its path of keys. */
  | { format: 'json'; keys: string[][] }
  /** Sections of an INI or TOML file whose header holds this word. */
  | { format: 'sections'; word: string }
  /** Each match of a pattern, in any letter case and on any line. */
  | { format: 'matches'; pattern: string }
  /** CMake's test statements. More tests may be added. */
  | { format: 'cmake' }
  /** All of a makefile. Source files and libraries may be added to its lines. */
  | { format: 'make' };

const CMAKE_TEST =
  /^[ \t]*(add_test|ament_add_\w*test|gtest_\w+_tests|enable_testing|set_tests_properties|set_property\s*\(\s*TEST)\b[^)]*\)/gim;
const CMAKE_VERDICT = /WILL_FAIL|DISABLED|SKIP_|_REGULAR_EXPRESSION/;

function valueAt(value: unknown, keys: string[]): unknown {
  return keys.reduce(
    (outer, key) => (typeof outer === 'object' && outer ? Reflect.get(outer, key) : undefined),
    value,
  );
}

/** Undefined where the text is not JSON. */
export function jsonAt(text: string, keys: string[]): unknown {
  try {
    return valueAt(JSON.parse(text), keys);
  } catch {
    return undefined;
  }
}

/** A dotted key such as `pytest.ini_options.addopts` under `[tool]` counts as its section would. */
function sections(text: string, word: string): string[] {
  const header = new RegExp(`^\\[[^\\]]*(?<!-)\\b${word}\\b(?!-)[^\\]]*\\]`);
  const dottedKey = new RegExp(`^(tool\\.)?["']?${word}["']?\\s*(\\.|=\\s*\\{(?!\\s*version))`);
  let isInside = false;
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => {
      if (line.startsWith('[')) isInside = header.test(line);
      return line !== '' && (isInside || dottedKey.test(line));
    });
}

export function partOf(text: string, part: Part): string[] {
  switch (part.format) {
    case 'json':
      return part.keys.map((keys) => JSON.stringify(jsonAt(text, keys) ?? null));
    case 'sections':
      return sections(text, part.word);
    case 'matches':
      return (text.match(new RegExp(part.pattern, 'gim')) ?? []).map((match) => match.replaceAll(/\s/g, ''));
    case 'make':
      return makeLines(text);
    case 'cmake':
      return (text.match(CMAKE_TEST) ?? []).map((statement) => statement.trim().replaceAll(/\s+/g, ' '));
  }
}

export function stillHolds(text: string, part: Part, held: string[]): boolean {
  const now = partOf(text, part);
  if (part.format === 'make')
    return now.length === held.length && held.every((line, at) => onlyAddsSources(line, now[at] ?? ''));
  if (part.format !== 'cmake') return now.join('\n') === held.join('\n');
  const added = now.filter((statement) => !held.includes(statement));
  return (
    held.every((statement) => now.includes(statement)) && !added.some((line) => CMAKE_VERDICT.test(line))
  );
}
