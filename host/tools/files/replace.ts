// The model reads and writes plain line feeds. These keep the file's own line endings and byte order mark.
import { diffArrays } from 'diff/lib/diff/array.js';
import { respace } from './spacing.ts';

const DIFF_TIME_LIMIT_MS = 2000;
const BOM = '\ufeff';

export interface Replacement {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

export const toLineFeeds = (text: string): string => text.replaceAll('\r\n', '\n');
const count = (text: string, part: string): number => text.split(part).length - 1;

/** The ending that most lines have. Empty if none has one. */
function usualEnding(text: string): string {
  if (!text.includes('\n')) return '';
  return 2 * count(text, '\r\n') > count(text, '\n') ? '\r\n' : '\n';
}

/** `text`, where a line has the ending that it, or the line it replaces, has in `sample`; a new one the commonest. */
function withEndingsOf(sample: string, text: string): string {
  if (!sample.includes('\n')) return text;
  const usual = usualEnding(sample);
  const endings = sample.match(/\r?\n/g) ?? [];
  if (endings.every((ending) => ending === usual)) return toLineFeeds(text).replaceAll('\n', usual);

  const [old, lines] = [toLineFeeds(sample).split('\n'), toLineFeeds(text).split('\n')];
  const parts = diffArrays(old, lines, { timeout: DIFF_TIME_LIMIT_MS });
  if (!parts) throw new Error('It has mixed line endings, and too much would change at once to keep them.');
  const chosen: string[] = [];
  let replaced: string[] = [];
  let next = 0;
  for (const { added, removed, value } of parts) {
    const own = added ? replaced : endings.slice(next, (next += value.length));
    replaced = removed ? own : [];
    if (!removed) for (const index of value.keys()) chosen.push(own[index] ?? usual);
  }
  return lines.map((line, index) => (index < lines.length - 1 ? line + chosen[index] : line)).join('');
}

/** New content for a whole file, in the manner of the old. */
export function rewrite(before: string, content: string): string {
  const mark = before.startsWith(BOM) && !content.startsWith(BOM) ? BOM : '';
  return withEndingsOf(before, mark + content);
}

/** Runs `edit` on the text after the byte order mark. */
export function behindMark(text: string, edit: (body: string) => string): string {
  return text.startsWith(BOM) ? BOM + edit(text.slice(1)) : edit(text);
}

/** The stretches to keep, with what lies between them now and what should. */
function locate(
  text: string,
  { old_string, new_string, replace_all }: Replacement,
): [string[], string, string] {
  const wanted = toLineFeeds(old_string);
  const kept = text.split(wanted);
  if (kept.length > 2 && !replace_all) {
    throw new Error(
      `old_string is there ${kept.length - 1} times. Add the lines around it, or set replace_all.`,
    );
  }
  if (kept.length > 1) return [kept, wanted, new_string];
  const near = respace(text, wanted, toLineFeeds(new_string));
  if (!near) {
    const squeezed = (part: string): string => part.replaceAll(/\s+/g, '');
    const hint = squeezed(text).includes(squeezed(wanted)) ? ' It is there with different white space.' : '';
    throw new Error(`old_string was not found.${hint} Read the file and copy the text exactly.`);
  }
  const [start, found, replacement] = near;
  return [[text.slice(0, start), text.slice(start + found.length)], found, replacement];
}

/** Every byte outside the replaced stretches stays as it was, in a file of mixed endings too. */
export function replace(text: string, edit: Replacement): string {
  if (edit.old_string === '') throw new Error('old_string is empty. Use write_file to create a file.');
  if (edit.old_string === edit.new_string) throw new Error('old_string and new_string are the same.');
  const [kept, wanted, replacement] = locate(toLineFeeds(text), edit);
  const matches = kept.length - 1;

  let position = 0;
  const take = (characters: number): string => {
    const from = position;
    for (let taken = 0; taken < characters; taken++) position += text.startsWith('\r\n', position) ? 2 : 1;
    return text.slice(from, position);
  };
  // A stretch within one line has no ending to go by.
  const inFileManner = withEndingsOf(usualEnding(text), replacement);
  return kept
    .map(
      (part, index) =>
        take(part.length) + (index < matches ? withEndingsOf(take(wanted.length), inFileManner) : ''),
    )
    .join('');
}
