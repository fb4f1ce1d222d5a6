// Folded stacks, the text that flamegraph.pl and speedscope read: `process;outer;inner MICROSECONDS` on each line.
import { groupBy, type Stack, totalOf } from './stacks.ts';

/** What is cut is the lightest stacks' detail, and never their time. */
const MOST_BYTES = 4 * 2 ** 20;

export function placeOf({ file, line }: { file: string; line: number | null }): string {
  return line ? `${file}:${line}` : file;
}

function pathOf({ thread, frames }: Stack): string {
  const names = frames.map((frame) =>
    frame.file ? `${frame.function} (${placeOf(frame)})` : frame.function,
  );
  return [thread.process, ...names].join(';');
}

export function fold(stacks: Stack[]): string {
  const lines = groupBy(stacks, pathOf)
    .map((group) => ({ path: group[0] ? pathOf(group[0]) : '', micros: Math.round(totalOf(group) * 1000) }))
    .filter(({ micros }) => micros > 0)
    .toSorted((a, b) => b.micros - a.micros);
  let [room, rest] = [MOST_BYTES, 0];
  const kept = lines.filter(({ path, micros }) => {
    room -= Buffer.byteLength(path) + 16;
    if (room < 0) rest += micros;
    return room >= 0;
  });
  if (rest > 0) kept.push({ path: '(other)', micros: rest });
  return kept.map(({ path, micros }) => `${path} ${micros}\n`).join('');
}

export function unfold(text: string): { names: string[]; micros: number }[] {
  return Array.from(text.matchAll(/^(.+) (\d+)$/gm), ([, path = '', micros]) => ({
    names: path.split(';'),
    micros: Number(micros),
  }));
}
