// One criterion, over a whole interval.
import { formatDuration } from '../../shared/duration.ts';
import { FPS, FRAME, isMeasurement, Mark } from '../../shared/parsers/format.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { shortfallOf } from './criterion.ts';
import { figureOf, type Scope } from './judge-figure.ts';
import { deathOf, type Finding, findingOf, nameOf, silenceOf } from './judge-finding.ts';
import { selectSeries } from './judge-select.ts';
import { type Series, sliceOf, type Timeline } from './series.ts';

const MOST_NAMED = 12;
const RANK = { pass: 0, inconclusive: 1, fail: 2 } as const;

function inconclusive(reason: string): Finding {
  return { result: 'inconclusive', observed: null, reason };
}

function listed(names: string[]): string {
  return names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ', …' : '');
}

/** Says what came instead, since the cause is often a misspelt name or a statistic that the log lacks. */
export function absenceOf(timeline: Timeline, { criterion, supply, interval }: Scope): Finding {
  const { metric, series, stat } = criterion;
  if (supply.source === 'board') return inconclusive(`The board gave no reading of ${metric}.`);
  const siblings = selectSeries(timeline, { metric }, supply, interval.endMs).map(({ name }) => name);
  if (siblings.length > 0 && series !== undefined) {
    const named = siblings.filter(Boolean);
    const others = named.length > 0 ? `It holds ${listed(named)}.` : 'Its series has no name.';
    return inconclusive(
      `The log has no series "${series}" of ${metric}.${didYouMean(series, named)} ${others}`,
    );
  }
  if (siblings.length > 0) {
    return inconclusive(`The program's summary has no ${stat} of ${metric}. It does give ${metric}.mean.`);
  }
  const printed = timeline.metrics(supply.source).filter(isMeasurement);
  const others = [...new Set(printed.map((name) => (name === FRAME ? FPS : name)))].filter(
    (name) => name !== metric,
  );
  const instead = others.length > 0 ? `${didYouMean(metric, others)} It gave ${listed(others)}.` : '';
  const alone =
    supply.source === 'probe'
      ? ` Where a probe can supply ${metric}, the workload's own does not count.`
      : '';
  return {
    ...inconclusive(`The ${supply.source} gave no sample of ${metric}.${instead}${alone}`),
    isSilent: true,
  };
}

/** What keeps good figures from being proof. Bad figures stand without it. */
function doubtOf(
  timeline: Timeline,
  { criterion, supply, interval }: Scope,
  chosen: Series[],
): string | undefined {
  const marked = (mark: string): number | undefined => {
    const series = timeline.of(supply.source, mark).find(({ name }) => name === criterion.metric);
    return series && sliceOf(series, interval).values.at(-1);
  };
  if (marked(Mark.rewound) !== undefined) {
    return 'The count of frames went back: the program began again, or two share the log. Measure one, once.';
  }
  if (chosen.length > 0 && chosen.every(({ metric }) => metric === FRAME)) return undefined;
  const averageMs = marked(Mark.smoothed);
  if (averageMs !== undefined) {
    return (
      `The rate is an average over ${formatDuration(averageMs)}, which would hide a stall. ` +
      'Give `ros2 topic hz` a --window of one or two seconds of messages, such as --window 30.'
    );
  }
  return marked(Mark.unreadable) === undefined
    ? undefined
    : `Some values of ${criterion.metric} were not plain numbers (nan, inf, or text), so they cannot be judged.`;
}

function judgeSeries(series: Series, scope: Scope): Finding {
  if (series.times.length === 0) {
    const reason = `${nameOf(scope, series)} never reported a rate, while other series did.`;
    return { result: 'fail', observed: null, reason, isSilent: true };
  }
  const figure = figureOf(series, scope);
  const found = 'problem' in figure ? inconclusive(figure.problem) : findingOf(figure, series, scope);
  const silence = silenceOf(series, scope);
  if (!silence || RANK[silence.result] < RANK[found.result]) return found;
  // A good figure beside a FAIL would mislead: it only tells of the time in which samples came.
  return found.result === 'fail'
    ? { ...silence, observed: found.observed, reason: `${silence.reason} ${found.reason}` }
    : silence;
}

export function judgeCriterion(timeline: Timeline, scope: Scope): Finding {
  const { criterion, supply, interval } = scope;
  const death = deathOf(timeline, scope);
  if (death) return death;
  const chosen = selectSeries(timeline, criterion, supply, interval.endMs);
  const shortfall = shortfallOf(criterion);
  const badness = ({ observed }: Finding): number =>
    observed === null ? Number.MAX_VALUE : shortfall(observed);
  const [worst] = chosen
    .map((series) => judgeSeries(series, scope))
    .sort((a, b) => RANK[b.result] - RANK[a.result] || badness(b) - badness(a));
  const doubt = !worst || worst.result === 'pass' ? doubtOf(timeline, scope, chosen) : undefined;
  if (doubt !== undefined) return inconclusive(doubt);
  if (!worst) return absenceOf(timeline, scope);
  const count = new Set(chosen.map(({ name }) => name)).size;
  return count > 1 ? { ...worst, reason: `${worst.reason} It is the worst of ${count} series.` } : worst;
}
