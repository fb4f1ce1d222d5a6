// Most paths match no line of an ignore file. One regular expression says so far sooner than trying each line.

/** Only `*`, `?` and plain lists such as `[cod]` are understood. Any other line lets every path through. */
const UNDERSTOOD = /^(?:[^[\]\\\s]| (?!$)|\[[\w.]+\]|\[\w-\w\])*$/;
const ONE_LETTER = /\?|\[[^\]]*\]/g;
/** The slashes around `**` may match nothing. */
const STARS = /\/?\*{2,}\/?|\*/;
/** A long file would make an expression that is too large to compile. */
const MOST_LETTERS = 20_000;

/** What a path must hold for the line to match it, or a folder above it: the longest stretch between stars. */
function signOf(line: string): string {
  if (!UNDERSTOOD.test(line)) return '';
  const pattern = line.replace(/^!?\/*/, '').replace(/\/$/, '');
  const stretches = pattern.replace(ONE_LETTER, '?').split(STARS);
  const longest = stretches.reduce((best, one) => (one.length >= best.length ? one : best));
  if (longest === '') return '';
  const index = stretches.lastIndexOf(longest);
  const source = longest.replace(/[$()+.^{|}]/g, '\\$&').replaceAll('?', '[^]');
  return `${index === 0 ? '(?:^|/)' : ''}${source}${index === stretches.length - 1 ? '(?:/|$)' : ''}`;
}

/** Matches each path of which the lines may say something, and some others. */
export function sieveFor(lines: string[], ignoresCase: boolean): RegExp {
  const patterns = lines.filter((line) => !/^(#|$)/.test(line));
  if (patterns.join('').length > MOST_LETTERS) return /^/;
  // A `?` may stand for both halves of a letter such as an emoji.
  return new RegExp(['[\\ud800-\\udfff]', ...patterns.map(signOf)].join('|'), ignoresCase ? 'i' : '');
}
