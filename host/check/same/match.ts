// One stream of results against the baseline's.
import { type Fields, numberIn } from '../../../shared/parsers/frame-id.ts';
import { cutMasked } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import { tidy } from '../definition/criterion.ts';
import type { Stream } from './results.ts';

/** So many frames may be under way, and unfinished, when a workload is stopped. */
const UNDER_WAY = { least: 4, most: 64 };

export interface Matching {
  /** `1%` or `0.001`. */
  within: string | undefined;
  /** Which of the two ran to its own end, so that nothing of it was still to come. */
  isOver: { now: boolean; before: boolean };
  /** Whether a field that only the new build has is a difference. */
  isKnown: (name: string) => boolean;
}

export interface Matched {
  /** How many results both have. */
  common: number;
  /** A phrase for each result that is different, skipped or too many. */
  differences: string[];
  /** How many of the new build's the baseline did not give, though it may have with more time. */
  unmatched: number;
  /** Set if the baseline went on to other frames without giving those. */
  isApart: boolean;
}

function isSame(now: string | undefined, before: string | undefined, within = '0'): boolean {
  if (now === before) return true;
  const [a, b] = [numberIn(now ?? ''), numberIn(before ?? '')];
  if (a === undefined || b === undefined) return false;
  const allowed = within.endsWith('%') ? (Math.abs(b) * parseFloat(within)) / 100 : Number(within);
  return tidy(Math.abs(a - b)) <= tidy(allowed);
}

const shown = (text: string): string => cutMasked(harmless(text), 60);

function differenceIn(now: Fields, before: Fields, { within, isKnown }: Matching): string | undefined {
  const names = new Set([...before.keys(), ...[...now.keys()].filter(isKnown)]);
  const phrases = [...names]
    .filter((name) => !isSame(now.get(name), before.get(name), within))
    .map(
      (name) =>
        `${shown(name)} is ${shown(now.get(name) ?? 'missing')}, and was ${shown(before.get(name) ?? 'missing')}`,
    );
  return phrases.slice(0, 3).join('; ') || undefined;
}

/** Threads finish frames out of order. The further they do, the more can be unfinished at the end. */
function underWay(nowKeys: string[], commonKeys: string[]): number {
  const places = new Map(commonKeys.map((key, index) => [key, index]));
  const disorder = nowKeys
    .filter((key) => places.has(key))
    .reduce((most, key, index) => Math.max(most, Math.abs(index - (places.get(key) ?? 0))), 0);
  return Math.min(UNDER_WAY.most, UNDER_WAY.least + 2 * disorder);
}

export function matchStream(now: Stream['results'], before: Stream, matching: Matching): Matched {
  const { isOver } = matching;
  const [nowKeys, beforeKeys] = [[...now.keys()], [...before.results.keys()]];
  const commonKeys = beforeKeys.filter((key) => now.has(key));
  const slack = underWay(nowKeys, commonKeys);
  const reached = beforeKeys.findLastIndex((key) => now.has(key));
  const unfinished = new Set([
    ...(isOver.now ? [] : nowKeys.slice(-slack)),
    ...(isOver.before ? [] : beforeKeys.slice(-slack)),
  ]);

  function differenceAt(key: string, index: number): string | undefined {
    const [lines, expected = []] = [now.get(key), before.results.get(key)];
    if (!lines) return isOver.now || index < reached - slack ? 'it is missing' : undefined;
    if (lines.length !== expected.length && !unfinished.has(key))
      return `it has ${lines.length} different lines, and had ${expected.length}`;
    return lines.map((line, at) => expected[at] && differenceIn(line, expected[at], matching)).find(Boolean);
  }

  const extra = nowKeys.filter((key) => !before.results.has(key));
  const label = (key: string): string => before.prefix + shown(key);
  const differences = beforeKeys.flatMap((key, index) => {
    const difference = differenceAt(key, index);
    return difference === undefined ? [] : `${label(key)}: ${difference}`;
  });
  const surplus = isOver.before ? extra.map((key) => `${label(key)}: the baseline has no such result`) : [];
  const unmatched = extra.length - surplus.length;
  return {
    common: commonKeys.length,
    differences: [...differences, ...surplus],
    unmatched,
    isApart: unmatched > 0 && beforeKeys.length - commonKeys.length > slack,
  };
}
