// Ranked recall: by words always, and by meaning too where there is an embeddings model.
import { messageOf } from '../../../shared/error.ts';
import type { Embed, Memory } from './store.ts';

const UNSPACED = '[\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}]';
const PIECES = new RegExp(`(${UNSPACED}+)|(?:(?!${UNSPACED})[\\p{L}\\p{N}])+`, 'gu');
const COMMON = new Set(
  'a an and are at be by do for how i in is it of on or the this to what which with 的 了 是 在 和 吗'.split(
    ' ',
  ),
);

/** BM25's usual constants, and that of reciprocal rank fusion. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const FUSION = 60;

const stem = (word: string): string => word.replace(/(?<=[a-z]{3})(ing|ed|es|(?<!s)s|e)$/, '');

/** Chinese has no spaces, and no dictionary knows a project's own terms: each character and each pair counts. */
export function termsOf(text: string): string[] {
  return [...text.normalize('NFKC').toLowerCase().matchAll(PIECES)].flatMap(([piece, unspaced]) => {
    if (!unspaced) return COMMON.has(piece) ? [] : stem(piece);
    const signs = Array.from(piece);
    return [
      ...signs.filter((sign) => !COMMON.has(sign)),
      ...signs.slice(1).map((sign, at) => signs[at] + sign),
    ];
  });
}

function best<T>(items: T[], scores: number[]): T[] {
  return items
    .map((item, index) => ({ item, score: scores[index] ?? 0 }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}

export function rankByWords<T extends Memory>(memories: T[], query: string): T[] {
  const texts = memories.map(({ text }) => termsOf(text));
  const holders = new Map<string, number>();
  for (const term of texts.flatMap((terms) => [...new Set(terms)]))
    holders.set(term, (holders.get(term) ?? 0) + 1);
  const meanLength = texts.flat().length / texts.length;
  const wanted = new Set(termsOf(query));
  const scores = texts.map((terms) => {
    const counts = new Map<string, number>();
    for (const term of terms) if (wanted.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * terms.length) / meanLength);
    return [...counts].reduce((sum, [term, count]) => {
      const held = holders.get(term) ?? 0;
      return sum + (Math.log(1 + (texts.length - held + 0.5) / (held + 0.5)) * count) / (count + damping);
    }, 0);
  });
  return best(memories, scores);
}

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, at) => sum + value * (b[at] ?? 0), 0);

export interface SearchOptions {
  embed?: Embed;
  signal?: AbortSignal;
  warn(text: string): void;
}

/** The best first. If the embeddings cannot be had, it says so and goes by words. */
export async function searchMemories<T extends Memory>(
  memories: T[],
  query: string,
  options: SearchOptions,
): Promise<T[]> {
  const byWords = rankByWords(memories, query);
  if (!options.embed || memories.length === 0) return byWords;
  try {
    const [wanted = [], ...vectors] = await options.embed(
      [query, ...memories.map(({ text }) => text)],
      options.signal,
    );
    const nearness = vectors.map((vector) => dot(vector, wanted) / Math.sqrt(dot(vector, vector)));
    const rankings = [byWords, best(memories, nearness)];
    const fused = memories.map((memory) =>
      rankings.reduce(
        (sum, ranking) => sum + (ranking.includes(memory) ? 1 / (FUSION + ranking.indexOf(memory)) : 0),
        0,
      ),
    );
    return best(memories, fused);
  } catch (error) {
    options.signal?.throwIfAborted();
    options.warn(`Memories were searched by words alone: ${messageOf(error)}`);
    return byWords;
  }
}
