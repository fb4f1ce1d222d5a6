// moss may read a line late. A miss that this could explain is not a FAIL, and a figure that it could improve is not a
// PASS.
import { formatDuration } from '../../../shared/duration.ts';
import { FRAME, Mark } from '../../../shared/parsers/format.ts';
import { limitsOf, shortfallOf } from '../definition/criterion.ts';
import { type Figure, figureOf, type CriterionScope } from './figure.ts';
import { describeStretch, type Finding, findingOf, nameOf, silenceOf } from './finding.ts';
import {
  lengthOf,
  listenedTime,
  overlapping,
  pausesOf,
  possibleExtremes,
  provenExtremes,
  retimed,
  sortPauses,
} from './series/arrivals.ts';
import { type Interval, rangeOf, type Series, type Timeline } from './series/series.ts';
import { withinHint } from '../definition/criterion-text.ts';

function unheard(
  series: Series,
  scope: CriterionScope,
  pauses: Interval[],
  around = scope.interval,
): Finding {
  const [longest] = overlapping(pauses, around).sort((a, b) => lengthOf(b) - lengthOf(a));
  const cause = longest
    ? `moss itself was not listening for ${formatDuration(Math.round(lengthOf(longest)))}, ${describeStretch(longest, scope.interval)}`
    : 'it misses its bound by less than the times of its frames are known to';
  return {
    result: 'inconclusive',
    observed: null,
    reason: `${nameOf(scope, series)} cannot be judged: ${cause}. Measure again, with less else running on the board.`,
  };
}

/** The time that a figure was taken from. */
function stretchOf({ worst }: Figure, { criterion, interval }: CriterionScope): Interval {
  return [undefined, 'min', 'max', 'last'].includes(criterion.stat) ? worst : interval;
}

/** The miss that remains however late the lines were timestamped, if any does. */
export function certainMiss(
  timeline: Timeline,
  frames: Series,
  scope: CriterionScope,
  miss: Figure,
): Figure | undefined {
  const { criterion, interval } = scope;
  const { low } = limitsOf(criterion);
  const isSlow = miss.value <= low;
  if (isSlow && overlapping(pausesOf(timeline, Mark.blocked), stretchOf(miss, scope)).length > 0)
    return undefined;
  const { slowest, fastest } = possibleExtremes(timeline, frames, interval);
  // `==` has two sides, and a miss on the other one confirms nothing. Where the mean misses, some window did.
  const extreme = isSlow ? 'min' : 'max';
  const isThroughout = criterion.operator !== '!=' && (criterion.stat ?? extreme) === extreme;
  for (const stat of isThroughout ? ([extreme, 'mean'] as const) : [criterion.stat]) {
    const best = figureOf(isSlow ? fastest : slowest, { ...scope, criterion: { ...criterion, stat } });
    if ('value' in best && shortfallOf(criterion)(best.value) > 0 && best.value <= low === isSlow)
      return best;
  }
  return undefined;
}

function findingDespitePauses(
  timeline: Timeline,
  frames: Series,
  scope: CriterionScope,
): Finding | undefined {
  const { criterion, interval } = scope;
  const figure = figureOf(retimed(timeline, frames, interval), scope);
  if ('problem' in figure) return undefined;
  const found = findingOf(figure, frames, scope);
  const { long } = sortPauses(timeline, interval);
  if (found.result === 'fail') {
    const [certain, stretch] = [certainMiss(timeline, frames, scope, figure), stretchOf(figure, scope)];
    if (!certain) {
      const doubt = unheard(frames, scope, pausesOf(timeline), stretch);
      return { ...doubt, reason: `${doubt.reason}${withinHint(criterion, figure.value)}` };
    }
    // The figure to act on is the workload's share of the miss.
    return overlapping(long, stretch).length > 0 ? findingOf(certain, frames, scope) : found;
  }
  if (long.length === 0) return found;
  const mayMiss = Object.values(provenExtremes(timeline, frames, interval))
    .map((extreme) => figureOf(extreme, scope))
    .some((worst) => 'problem' in worst || shortfallOf(criterion)(worst.value) > 0);
  return mayMiss ? unheard(frames, scope, long) : found;
}

/** The finding for counted frames. Other series do not depend on their timestamps, and return undefined. */
export function findingOfFrames(
  timeline: Timeline,
  frames: Series,
  scope: CriterionScope,
): Finding | undefined {
  if (frames.metric !== FRAME || scope.isFirstRules) return undefined;
  const { criterion, supply, interval, isWholeRun } = scope;
  // Where every frame of the run counts, it does not matter when each was read.
  if (criterion.stat === 'count' && isWholeRun && rangeOf(frames, interval)[0] === 0) return undefined;
  const found = findingDespitePauses(timeline, frames, scope);
  const hasFloor = (criterion.stat ?? 'min') === 'min' && limitsOf(criterion).low > 0;
  if (found?.result !== 'pass' || !hasFloor || supply.periodMs !== 0) return found;
  // A stall that is made up for shows in a window that ends in it. In the first window's length none does.
  const mean = figureOf(frames, { ...scope, criterion: { ...criterion, stat: 'mean' } });
  const leadInRate = 'value' in mean ? mean.value : undefined;
  const early = findingDespitePauses(timeline, frames, {
    ...scope,
    criterion: { ...criterion, stat: 'min' },
    leadInRate,
  });
  return early?.result === 'pass' ? found : early;
}

/** A gap in the samples fails only if moss was reading the output for enough of it. */
export function heardSilenceOf(
  timeline: Timeline,
  series: Series,
  scope: CriterionScope,
): Finding | undefined {
  const silence = silenceOf(series, scope);
  if (silence?.result !== 'fail') return silence;
  const pauses = pausesOf(timeline);
  const listened = listenedTime(pauses);
  const interval = { startMs: listened(scope.interval.startMs), endMs: listened(scope.interval.endMs) };
  const heard = silenceOf({ ...series, times: series.times.map(listened) }, { ...scope, interval });
  return heard?.result === 'fail' ? silence : unheard(series, scope, pauses, silence.worst);
}
