/** Edits that turn one word into the other; swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => (i < 0 ? j + 1 : j < 0 ? i + 1 : (rows[i]?.[j] ?? 0));
  for (let i = 0; i < a.length; i++) {
    const row: number[] = [];
    rows.push(row);
    for (let j = 0; j < b.length; j++) {
      const swapped = a[i] === b[j - 1] && a[i - 1] === b[j] ? at(i - 2, j - 2) + 1 : Infinity;
      row.push(
        Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i] !== b[j]), swapped),
      );
    }
  }
  return at(a.length - 1, b.length - 1);
}

/** The candidate that `word` is most likely a typo of, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = word.length > 5 ? 2 : 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > limit) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits <= limit) [best, limit] = [candidate, edits - 1];
  }
  return best;
}

/** ` Did you mean "x"?`, or nothing: made to follow a sentence. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? '' : ` Did you mean "${match}"?`;
}
