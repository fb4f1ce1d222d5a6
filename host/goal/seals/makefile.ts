// Reads enough of a makefile to see what a recipe runs, and what was added to it.
const ASSIGNMENT = /^(?:export +)?(\w+) *[:?]*= *(.*)$/gm;
const REFERENCE = /\$[({](\w+)[)}]/g;
const DEEPEST_REFERENCE = 5;
const LONGEST_LINE = 64 * 1024;
const SOURCE_OR_LIBRARY = /^([\w./][\w./-]*\.(c|cc|cpp|cxx|h|hpp|o)|-l[\w+.-]+|-pthread)$/;

/** Continued lines are joined. Empty lines and comments are left out. */
export function makeLines(text: string): string[] {
  return text
    .replaceAll(/\\\r?\n\s*/g, ' ')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '' && !line.startsWith('#'));
}

/** Adds the file's own variables to `variables`, for the files that it includes. */
export function readMakefile(
  text: string,
  variables: Map<string, string>,
): { recipes: string[]; includes: string[] } {
  const lines = makeLines(text);
  for (const [, name = '', value = ''] of lines.join('\n').matchAll(ASSIGNMENT)) variables.set(name, value);
  const expand = (line: string, depth = 0): string =>
    depth === DEEPEST_REFERENCE || line.length > LONGEST_LINE
      ? line
      : expand(
          line.replaceAll(REFERENCE, (whole, name: string) => variables.get(name) ?? whole),
          depth + 1,
        );
  return {
    recipes: lines
      .filter((line) => line.startsWith('\t'))
      .map((line) =>
        expand(line)
          .replace(/^[\s@+-]*/, '')
          .replaceAll('$$', '$'),
      ),
    includes: lines.flatMap(
      (line) => expand(/^[-s]?include +(.*)/.exec(line)?.[1] ?? '').match(/\S+/g) ?? [],
    ),
  };
}

/** Whether `now` is the line `held`, with at most more source files and libraries after its first word. */
export function onlyAddsSources(held: string, now: string): boolean {
  const wordsOf = (line: string): string[] => line.match(/^\s*\S+|\S+/g) ?? [];
  const old = wordsOf(held);
  const kept = wordsOf(now).filter(
    (word, at) => at === 0 || old.includes(word) || !SOURCE_OR_LIBRARY.test(word),
  );
  return kept.join(' ') === old.join(' ');
}
