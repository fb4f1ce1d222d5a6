// The model reads and writes plain line feeds. These keep the file's own line endings and byte order mark.

const BOM = '\ufeff';

export interface Replacement {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

const toLineFeeds = (text: string): string => text.replaceAll('\r\n', '\n');
const count = (text: string, part: string): number => text.split(part).length - 1;

/** `text` with the line ending that most lines of `sample` have. */
function withEndingsOf(sample: string, text: string): string {
  if (!sample.includes('\n')) return text;
  const usesCrlf = 2 * count(sample, '\r\n') > count(sample, '\n');
  return usesCrlf ? toLineFeeds(text).replaceAll('\n', '\r\n') : toLineFeeds(text);
}

/** New content for a whole file, in the manner of the old. */
export function rewrite(before: string, content: string): string {
  const mark = before.startsWith(BOM) && !content.startsWith(BOM) ? BOM : '';
  return mark + withEndingsOf(before, content);
}

/** Runs `edit` on the text after the byte order mark. */
export function behindMark(text: string, edit: (body: string) => string): string {
  return text.startsWith(BOM) ? BOM + edit(text.slice(1)) : edit(text);
}

/** Every byte outside the replaced stretches stays as it was, in a file of mixed endings too. */
export function replace(text: string, { old_string, new_string, replace_all }: Replacement): string {
  if (old_string === '') throw new Error('old_string is empty. Use write_file to create a file.');
  if (old_string === new_string) throw new Error('old_string and new_string are the same.');
  const wanted = toLineFeeds(old_string);
  const kept = toLineFeeds(text).split(wanted);
  const matches = kept.length - 1;
  if (matches === 0) {
    const squeezed = (part: string): string => part.replaceAll(/\s+/g, '');
    const hint = squeezed(text).includes(squeezed(wanted)) ? ' It is there with different white space.' : '';
    throw new Error(`old_string was not found.${hint} Read the file and copy the text exactly.`);
  }
  if (matches > 1 && !replace_all) {
    throw new Error(`old_string is there ${matches} times. Add the lines around it, or set replace_all.`);
  }

  let position = 0;
  const take = (characters: number): string => {
    const from = position;
    for (let taken = 0; taken < characters; taken++) position += text.startsWith('\r\n', position) ? 2 : 1;
    return text.slice(from, position);
  };
  const inFileManner = withEndingsOf(text, new_string);
  return kept
    .map(
      (part, index) =>
        take(part.length) + (index < matches ? withEndingsOf(take(wanted.length), inFileManner) : ''),
    )
    .join('');
}
