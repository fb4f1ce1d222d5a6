// Writing a whole file drops whatever the new text lacks. The model may drop only what it has seen.

/** A stub may be replaced unread, where a checkpoint holds it. */
const STUB = { lines: 5, characters: 1000 };

const COMMENT = /^(?:\/\/|\/\*|\*|#|<!--|--|;|%|\.{3}|…|\[|\()/;
const ELLIPSIS = /\.{3}|…/;
const STANDS_IN =
  /\b(?:rest|remainder|remaining|existing|previous|original|other|same|unchanged|omitted|as before)\b|其余|其他|其它|省略|不变|原有/i;
const SAYS_SO =
  /\b(?:rest|remainder) of\b.{0,40}\b(?:unchanged|same|omitted|as before|as is|here)\b|\b(?:existing|previous|original|remaining) (?:code|content|lines)\b.{0,20}\b(?:unchanged|omitted|here)\b|\bomitted for brevity\b|(?:其余|其他|其它|原有).{0,12}(?:不变|省略)/i;

export const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '');

const isPlaceholder = (line: string): boolean =>
  line.length < 200 &&
  COMMENT.test(line) &&
  (SAYS_SO.test(line) || (ELLIPSIS.test(line) && STANDS_IN.test(line)));

export function refuseLoss(before: string, after: string, seen: ReadonlySet<string>, isSaved: boolean): void {
  const [old, fresh] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const dropped = [...old].filter((line) => !fresh.has(line));
  if (dropped.length === 0) return;
  const placeholder = [...fresh].find((line) => !old.has(line) && isPlaceholder(line));
  if (placeholder !== undefined) {
    throw new Error(
      `"${placeholder}" would be written in place of the text that it stands for. Use edit_file, or give the whole file.`,
    );
  }
  const unread = dropped.filter((line) => !seen.has(line));
  const isStub = unread.length <= STUB.lines && unread.join('').length <= STUB.characters;
  if (unread.length > 0 && !(isStub && isSaved))
    throw new Error('This would drop lines that you have not read. Read it first, or use edit_file.');
}
