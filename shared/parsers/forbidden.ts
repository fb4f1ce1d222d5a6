// A check's `forbid:` patterns, over one stream of output.
import { refuse } from '../error.ts';
import { Mark, untilFailure } from './format.ts';
import { cleaned, LINE_END, LONGEST_LINE } from './parser.ts';
import { compile } from './patterns.ts';
import { type Reading, Readings } from './readings.ts';

/** A match further into its line is quoted from its own word on. */
const QUOTED_LEAD = 80;

/**
 * Throws where a pattern cannot be used. The result takes text as it arrives, and marks the first match. Unlike a
 * parser it reads all of a long line, and a line that is not finished: a program may hang in the middle of one.
 */
export function watchForbidden(patterns: string[], series = ''): (text: string) => Reading[] {
  const matchers = patterns.map((source) => ({ source, match: compile('forbid', source) }));
  const tooWide = matchers.find(({ match }) => match(''));
  if (tooWide) {
    refuse(
      `The forbid pattern '${tooWide.source}' matches an empty line.`,
      'Name the words that must not be printed.',
    );
  }
  const readings = new Readings();
  let [unfinished, isFound] = ['', false];

  function search(line: string, isFinished: boolean): void {
    for (let from = 0; from < line.length && !isFound; from += LONGEST_LINE - LINE_END) {
      const piece = line.slice(from, from + LONGEST_LINE);
      for (const { source, match } of matchers) {
        // `$`, `\b` and a look-ahead may say otherwise once the rest of the line has come.
        const found = isFinished || !/\$|\\b|\(\?!/.test(source) ? match(piece) : undefined;
        if (!found) continue;
        const start = found.index > QUOTED_LEAD ? piece.lastIndexOf(' ', found.index) + 1 : 0;
        isFound = true;
        return readings.mark(Mark.forbidden, { metric: source, series, text: piece.slice(start) });
      }
    }
  }

  const read = untilFailure(
    (metric, value, name) => readings.add(metric, value, name),
    (text) => {
      const lines = (unfinished + text).split(/[\r\n]/);
      const rest = lines.pop() ?? '';
      for (const line of lines) search(cleaned(line), true);
      search(cleaned(rest), false);
      unfinished = rest.length > LONGEST_LINE ? rest.slice(-LINE_END) : rest;
    },
  );
  return (text) => {
    if (!isFound) read(text);
    return readings.finishLine();
  };
}
