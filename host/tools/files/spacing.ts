// An edit whose old text differs from the file only in white space, put into the file's own spacing.

const WORD = /[\p{L}\p{N}_]/u;
const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? '';
const filled = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');

/** Line breaks stay line breaks, and words are neither joined nor split. */
function patternOf(old: string): RegExp {
  const lines = filled(old).map((line) =>
    (line.match(/[\p{L}\p{N}_]+|\S/gu) ?? [])
      .map((token, index, all) => {
        const gap = WORD.test(token) && WORD.test(all[index - 1] ?? '') ? '[ \\t]+' : '[ \\t]*';
        return (index > 0 ? gap : '') + token.replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
      })
      .join(''),
  );
  const start = /^\s/.test(old) ? '^[ \\t]*' : '(?:^[ \\t]*|(?<!\\w))';
  const end = /\n\s*$/.test(old) ? '(?=[ \\t]*$)' : '(?:(?<!\\w)|(?!\\w))';
  return new RegExp(start + lines.join('[ \\t]*\\n\\s*') + end, 'gm');
}

type Reindent = (indent: string) => string | undefined;

/** One rule that turns each of the model's indents into the file's: a shift, or a change of step. */
function ruleFor(pairs: [string, string][]): Reindent | undefined {
  const [from, to] = pairs.toSorted((a, b) => a[0].length - b[0].length)[0] ?? ['', ''];
  const [deep, deepThere] = pairs.findLast(([indent]) => indent !== '') ?? ['', ''];
  const shift: Reindent = (indent) => {
    const moved = indent.startsWith(from) ? to + indent.slice(from.length) : undefined;
    return moved?.includes(' ') && moved.includes('\t') && moved !== to ? undefined : moved;
  };
  const scale: Reindent = (indent) => {
    const width = (indent.length * deepThere.length) / deep.length;
    return Number.isInteger(width) ? deepThere[0]?.repeat(width) : undefined;
  };
  const isOneKind = deep[0] === deepThere[0] || deep === '' || deepThere === '';
  const rules: Reindent[] = [(indent) => indent, ...(isOneKind ? [shift] : []), scale];
  return rules.find((rule) => pairs.every(([ours, theirs]) => rule(ours) === theirs));
}

/** Undefined where it is not plain how the new lines should be indented, which in Python changes their meaning. */
function inManner(found: string, old: string, fresh: string): string | undefined {
  const [theirs, ours, lines] = [filled(found), filled(old), fresh.split('\n')];
  const pairs = ours.map((line, index): [string, string] => [indentOf(line), indentOf(theirs[index] ?? '')]);
  const [first, ...rest] = pairs;
  // A quotation often starts at the line's first word, and then that line tells nothing of the indentation.
  const startsBare = first?.[0] === '' && first[1] !== '';
  if (startsBare && rest.length === 0 && lines.length > 1) return undefined;
  const isRestExact = startsBare && rest.length > 0 && rest.every(([a, b]) => a === b);
  const rule = isRestExact ? (indent: string) => indent : ruleFor(pairs);
  const result = lines.map((line, index) => {
    if (line.trim() === '') return '';
    // A line that the edit only repeats stays as the file has it.
    const kept = theirs.filter((_, at) => ours[at] === line);
    if (new Set(kept).size === 1) return kept[0];
    const indent = isRestExact && index === 0 ? first[1] + indentOf(line) : rule?.(indentOf(line));
    return indent === undefined ? undefined : indent + line.trimStart();
  });
  return result.includes(undefined) ? undefined : result.join('\n');
}

/** Where the edit fits, if in one place only: `[start, found, replacement]`. All texts have plain line feeds. */
export function respace(text: string, old: string, fresh: string): [number, string, string] | undefined {
  if (old.trim() === '') return undefined;
  const [match, rival] = text.matchAll(patternOf(old));
  if (!match || rival) return undefined;
  // Blank lines around the quotation are not part of the match, so they are not written again.
  const [lead, trail] = [/^\s*\n/.exec(old)?.[0] ?? '', old.slice(old.trimEnd().length)];
  const body = fresh.startsWith(lead) ? fresh.slice(lead.length) : fresh;
  const trimmed = trail !== '' && body.endsWith(trail) ? body.slice(0, -trail.length) : body;
  const replacement = inManner(match[0], old.trimEnd(), trimmed);
  return replacement === undefined || replacement === match[0]
    ? undefined
    : [match.index, match[0], replacement];
}
