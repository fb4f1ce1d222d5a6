// Whether a timed run did the same work as the baseline: a pure function of the two runs' results.
import { formatDuration } from '../../../shared/duration.ts';
import { plural } from '../../../shared/text.ts';
import type { SameResults, Verdict } from '../../ledger/record.ts';
import { sumOf } from '../judge/series/series.ts';
import { type Matched, matchStream } from './match.ts';
import { headStartOf, INTERVALS, type Pace } from './pace.ts';
import { isNamed, namesIn, type Results, type Stream } from './results.ts';
import type { Same } from './terms.ts';

export interface Side extends Results {
  pace: Pace;
  /** It ended by itself, with status 0. */
  isOver: boolean;
}

export interface Circumstances {
  /** When the timed run's interval began. */
  startMs: number;
  /** How many frames the criteria ask for. */
  neededFrames: number;
  /** The baseline ran for ten intervals or more. */
  hasRunOn: boolean;
}

export interface Sameness {
  verdict: Verdict;
  /** Empty for a pass. */
  reason: string;
  /** The first few differences. */
  explanation: string[];
  same: SameResults;
}

interface Pair extends Matched {
  name: string;
  before: Stream;
  hasValues: boolean;
}

const MOST_SHOWN = 5;
/** Two runs are never stopped on the very same frame, and a rate that is printed is only near the truth. */
const NEARLY_ALL = { counted: 0.9, printed: 0.8 };

function pairsOf({ within }: Same, now: Side, before: Side): Pair[] {
  const known = new Set(namesIn(before));
  return [...before.streams].map(([name, stream]) => {
    // A few files are the run's whole output. Very many are one for each frame.
    const isWhole =
      stream.kind === 'files' && stream.results.size <= before.pace.frames / 2 && stream.results.size < 10;
    const isOver = { now: (now.isOver || isWhole) && !now.loss, before: before.isOver && !before.loss };
    // A new field on a frame line is most likely a timing. In JSON it may be one more detection.
    const isKnown = (field: string): boolean =>
      stream.kind !== 'frames' || known.has(field) || field.includes('.');
    const matched = matchStream(now.streams.get(name)?.results ?? new Map(), stream, {
      within,
      isOver,
      isKnown,
    });
    const hasValues = namesIn({ streams: new Map([[name, stream]]) }).length > 0;
    return { name, before: stream, hasValues, ...matched };
  });
}

/** Whatever gives the rate, each frame in it must come with its results, as it did in the baseline. */
function shortfallOf({ name, before: stream, common, unmatched }: Pair, now: Side, before: Side): string[] {
  if (now.loss) return [];
  if (common + unmatched === 0)
    return [`${name}: there are none, and the baseline has ${stream.results.size}`];
  if (stream.kind === 'frames' && now.pace.isOwn) return [];
  if (common === 0 || now.pace.frames === 0 || before.pace.frames === 0) return [];
  const expected = stream.results.size * Math.min(1, now.pace.frames / before.pace.frames);
  const share = now.pace.times.length > 0 ? NEARLY_ALL.counted : NEARLY_ALL.printed;
  if (common >= share * expected - 2) return [];
  return [
    `${name}: ${plural(now.pace.frames, 'frame')} came with ${common} of the baseline's results, and should with about ${Math.round(expected)}`,
  ];
}

function differencesOf(pairs: Pair[], now: Side, before: Side): string[] {
  const strangers = [...now.streams].filter(
    ([name, { kind }]) => kind === 'frames' && !before.streams.has(name),
  );
  return [
    ...pairs.flatMap((pair) =>
      pair.differences.length > 0
        ? pair.differences.map((difference) => `${pair.name}, ${difference}`)
        : pair.isApart
          ? []
          : shortfallOf(pair, now, before),
    ),
    ...strangers.map(
      ([name, { results }]) => `${name}: there are ${results.size}, and the baseline has none`,
    ),
  ];
}

/** Why results that do not differ still prove too little. */
function doubtOf(
  same: Same,
  pairs: Pair[],
  [now, before]: [Side, Side],
  given: Circumstances,
): string | undefined {
  const names = namesIn(before);
  const absent = same.metrics?.find((metric) => !names.some((name) => isNamed(name, [metric])));
  if (names.length === 0 || absent !== undefined) {
    const cause =
      before.loss?.reason ?? 'Print results on frame lines or JSON lines, or name their files under "same:".';
    return `The baseline gave no ${absent === undefined ? 'results' : `"${absent}"`} to compare. ${cause}`;
  }
  if (same.by !== undefined && !pairs.some((pair) => pair.before.prefix === `${same.by}=`))
    return `No result of the baseline has "${same.by}", by which they are to be matched.`;
  const apart = pairs.find(({ isApart, common }) => isApart || common === 0);
  if (apart && !now.loss) {
    return `Too little in common: the baseline never gave ${apart.unmatched} of the ${apart.common + apart.unmatched} ${apart.name}. Both builds must work through the same input, in which each frame has a lasting name.`;
  }
  // Results that were lost may be those that differ, unless the baseline ran out first.
  if (now.loss && pairs.some(({ unmatched }) => unmatched === 0))
    return `Some results were lost. ${now.loss.reason}`;
  const share = Math.min(
    ...pairs.map(({ common, unmatched }) => common / (common + unmatched)),
    now.pace.frames > 0 ? before.pace.frames / now.pace.frames : 1,
  );
  const covers = before.pace.frames >= NEARLY_ALL.counted * given.neededFrames;
  const isEnough =
    share >= NEARLY_ALL.counted ||
    (given.hasRunOn && !before.loss ? covers || share >= 0.5 : covers && share >= 0.5);
  if (!isEnough) {
    const why = given.hasRunOn
      ? `in its time, and ${INTERVALS.most} intervals are too few. Ask for a lower rate first, and then for the rest in a new goal`
      : 'before it ended';
    return `Too little in common: the baseline reached ${Math.floor(share * 100)}% of the frames ${why}. ${before.loss?.reason ?? ''}`.trim();
  }
  const headStartMs = headStartOf(now.pace, before.pace, given.startMs);
  if (headStartMs === undefined) return undefined;
  return `The interval began ${formatDuration(headStartMs)} later than the baseline got as far, which is about all the time that was gained in it. The work may have been done beforehand. If that time is set-up, measure for longer.`;
}

export function compareResults(same: Same, now: Side, before: Side, given: Circumstances): Sameness {
  const pairs = pairsOf(same, now, before);
  const valued = pairs.filter(({ hasValues }) => hasValues);
  // With no results from the baseline there is nothing to differ from.
  const differences = valued.length > 0 ? differencesOf(pairs, now, before) : [];
  const counts = {
    compared: sumOf(valued.map(({ common }) => common)),
    of: sumOf(valued.map(({ name }) => now.streams.get(name)?.results.size ?? 0)),
    differing: differences.length,
  };
  if (differences.length > 0) {
    const reason = `Results differ from the baseline's (same:) in ${plural(differences.length, 'place')}. First: ${differences[0]}.`;
    const first = differences.slice(0, MOST_SHOWN).map((line) => `  ${line}`);
    const explanation = first.length > 1 ? [['The first differences:', ...first].join('\n')] : [];
    return { verdict: 'fail', reason, explanation, same: counts };
  }
  const doubt = doubtOf(same, pairs, [now, before], given);
  const reason = doubt ?? '';
  return { verdict: doubt === undefined ? 'pass' : 'inconclusive', reason, explanation: [], same: counts };
}
