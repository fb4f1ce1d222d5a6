// The paths in what a user typed. Prose does not say where a name ends, so the longest one that exists is meant.

export interface Mention {
  /** As typed, without quotes and escapes. */
  path: string;
  /** `attach` for an `@path` or an image, `named` for any other path, `missing` for an `@path` that is not there. */
  kind: 'attach' | 'named' | 'missing';
  hasAt: boolean;
  /** From `@path:10-20` or `@path#L10-20`. */
  lines?: { first: number; last?: number };
}

export type Exists = (path: string) => boolean;
type Found = Omit<Mention, 'hasAt'> & { end: number };

const LONGEST_PATH = 400;
/** At each end of the text. A pasted log may hold thousands, and the user's own come before it or after it. */
const MOST_LOOKED_AT = 200;
const MOST_ENDS = 24;

const AT = String.raw`(?<![\w.+%/@-])[@＠](?=\S)`;
const ROOTED = String.raw`(?<![\w.:/\\~<*$})\]-])(?:file://|~/|\.\.?[/\\]|/(?![/\s*])|[A-Za-z]:[/\\])`;
const IMAGE = String.raw`\.(?:png|jpe?g|gif|webp)(?![\w/-]|\.\w)`;
const SIGNS = new RegExp(`(?<at>${AT})|(?<rooted>${ROOTED})|${IMAGE}`, 'gi');
const IS_IMAGE = new RegExp(`${IMAGE}$`, 'i');
const FENCED = /^ *```[^]*?^ *```/gm;
const QUOTED = /^(?:"([^"]+)"|'([^']+)'|“([^”]+)”|`([^`]+)`)/;
const WORDS = /(?:'[^']*'|"[^"]*"|\\.|\S)+/g;
const RANGE = /^(?::|#L)([1-9]\d{0,8})(?:-L?([1-9]\d{0,8}))?/;
/** Before a space or a sign, or where Chinese follows a Latin name without one. */
const ENDS = /(?<=\S)(?:(?=[^\p{L}\p{N}_/\\.-]|\.+(?![\p{L}\p{N}./])|$)|(?<=\w)(?=\p{Script=Han}))/gu;
/** Chinese needs no space before an `@path`, and neither does an address with a Chinese name. */
const DOMAIN = /^[\w.-]+\.(com|cn|org|net|edu|gov|io)(?![\w./])/i;

/** A terminal drops a file as a shell word, or as a URL. */
function spellingsOf(typed: string): string[] {
  if (!/^file:\/\//i.test(typed))
    return [...new Set([typed, typed.replaceAll(/'\\''/g, "'").replaceAll(/\\(.)/g, '$1')])];
  try {
    return [decodeURIComponent(typed.replace(/^file:\/\/(localhost)?(\/(?=[a-z]:))?/i, ''))];
  } catch {
    return [];
  }
}

function longestPath(rest: string, exists: Exists): { path: string; length: number } | undefined {
  const ends = Array.from(rest.matchAll(ENDS), ({ index }) => index).slice(0, MOST_ENDS);
  for (const length of ends.reverse()) {
    // "@../x" does not name the folder above, nor "/(a|b)/" the root.
    const path = spellingsOf(rest.slice(0, length)).find((one) => /[\p{L}\p{N}]/u.test(one) && exists(one));
    if (path !== undefined) return { path, length };
  }
  return undefined;
}

const lineFrom = (text: string, start: number): string =>
  text.slice(start, start + LONGEST_PATH).replace(/[\r\n][^]*/, '');

function afterAt(text: string, start: number, exists: Exists): Found | undefined {
  const rest = lineFrom(text, start);
  const standsAlone = !/\S/.test(text[start - 2] ?? '');
  if (!standsAlone && DOMAIN.test(rest)) return undefined;
  const [whole = '', ...inner] = QUOTED.exec(rest) ?? /^(\.\.?\/?|~\/)(?=\s|$)/.exec(rest) ?? [];
  const exact = inner.find(Boolean);
  if (exact !== undefined && !exists(exact))
    return { path: exact, kind: 'missing', end: start + whole.length };
  const found = exact === undefined ? longestPath(rest, exists) : { path: exact, length: whole.length };
  if (found) {
    const [range = '', first, last] = RANGE.exec(rest.slice(found.length)) ?? [];
    const lines = first === undefined ? undefined : { first: Number(first), last: Number(last) || undefined };
    return {
      path: found.path,
      kind: 'attach',
      end: start + found.length + range.length,
      ...(lines && { lines }),
    };
  }
  // `@property` is no slip, nor is `@app.route` in pasted code.
  const [path] = /^[^\s(:]*\.[a-z]\w{0,4}(?![\w(])/i.exec(rest) ?? [];
  const isSlip = path !== undefined && standsAlone && !text.includes('\n');
  return isSlip ? { path, kind: 'missing', end: start + path.length } : undefined;
}

function rootedAt(text: string, start: number, exists: Exists): Found | undefined {
  const found = longestPath(lineFrom(text, start), exists);
  return (
    found && {
      path: found.path,
      kind: IS_IMAGE.test(found.path) ? 'attach' : 'named',
      end: start + found.length,
    }
  );
}

/** A relative name, of which only the end is known. It begins after `from`. */
function imageUpTo(text: string, from: number, end: number, exists: Exists): Found | undefined {
  const before = text.slice(Math.max(from, end - LONGEST_PATH), end).replace(/^[^]*[\r\n]/, '');
  const starts = Array.from(before.matchAll(/(?<![\w./\\:-])[\p{L}\p{N}_.]/gu), ({ index }) => index);
  const names = starts.slice(-MOST_ENDS).flatMap((start) => spellingsOf(before.slice(start)));
  const path = names.find(exists);
  return path === undefined ? undefined : { path, kind: 'attach', end };
}

/** As a terminal drops files, or as a person copies one path. */
export function isOnlyPaths(text: string, exists: Exists): boolean {
  const isPath = (word: string): boolean =>
    spellingsOf(
      word
        .replace(/^@/, '')
        .replace(/^(['"])(.*)\1$/, '$2')
        .replace(/:[\d:-]+$/, ''),
    ).some(exists);
  return !text.includes('\n') && (isPath(text) || (text.match(WORDS) ?? []).every(isPath));
}

/** In the order of the text. What stands in a fenced block of code is left alone. */
export function mentionsIn(typed: string, exists: Exists): Mention[] {
  const text = typed.replaceAll(FENCED, '\n');
  const mentions: Mention[] = [];
  let taken = 0;
  const signs = [...text.matchAll(SIGNS)].filter(
    (_, at, { length }) => at < MOST_LOOKED_AT || at >= length - MOST_LOOKED_AT,
  );
  for (const { 0: sign, index, groups = {} } of signs) {
    if (index < taken) continue;
    let found: Found | undefined;
    if (groups.at) found = afterAt(text, index + 1, exists);
    else if (groups.rooted) found = rootedAt(text, index, exists);
    else found = imageUpTo(text, taken, index + sign.length, exists);
    if (!found) continue;
    const { end, ...mention } = found;
    mentions.push({ ...mention, hasAt: groups.at !== undefined });
    taken = end;
  }
  return mentions;
}
