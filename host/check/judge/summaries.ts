// What can be proved about single frames when a log prints only summaries: an average, a maximum, one frame in thirty.
import { FPS, Mark, unpackRemark } from '../../../shared/parsers/format.ts';
import { partOf, supplyOfSeries } from '../definition/criteria.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { type Criterion, shortfallOf, tidy, type Stat } from '../definition/criterion.ts';
import { type Figure, figureOf, type NoFigure, PERCENTILES, type CriterionScope } from './figure.ts';
import { type Interval, rangeOf, type Series, sliceOf, type Timeline } from './series/series.ts';

/** All that is known of a statistic: it lies between these two. */
type Span = [low: Figure, high: Figure];

const UNBOUNDED = 1e300;
/** `ros2 topic delay` reports each second. A full window of more messages than this lags far behind. */
const MOST_POOLED = 1000;

/** A figure that decides the criterion, if the result is the same for every value in the span. */
function settle([low, high]: Span, criterion: Criterion): { figure: Figure; holds: boolean } | undefined {
  const shortfall = shortfallOf(criterion);
  // Far from the bound both shortfalls round to one number, so the operator has to say which end is better.
  const isLowBetter = !criterion.operator.startsWith('>') && shortfall(low.value) <= shortfall(high.value);
  const [best, worst] = isLowBetter ? [low, high] : [high, low];
  const holds = shortfall(worst.value) <= 0;
  const inside = Math.min(high.value, Math.max(low.value, criterion.value));
  if ([best.value, inside].some((value) => shortfall(value) <= 0 !== holds)) return undefined;
  return { figure: holds ? worst : best, holds };
}

function worseOf(a: Figure, b: Figure, criterion: Criterion): Figure {
  return shortfallOf(criterion)(b.value) > shortfallOf(criterion)(a.value) ? b : a;
}

/** The value of the mark that says that a series holds averages, if there is one. */
function runningMark(timeline: Timeline, { source, metric, name }: Series): number | undefined {
  return timeline.of(source, Mark.running).find((mark) => {
    const about = unpackRemark(mark.name);
    return about.metric === metric && about.series === name;
  })?.values[0];
}

class Reports {
  readonly #timeline: Timeline;
  readonly #series: Series;
  readonly #scope: CriterionScope;
  readonly #span: Interval;

  constructor(timeline: Timeline, series: Series, scope: CriterionScope) {
    this.#timeline = timeline;
    this.#series = series;
    this.#scope = scope;
    this.#span = scope.supply.periodMs === 'end' ? { ...scope.interval, startMs: 0 } : scope.interval;
  }

  /** The series of a statistic that the program worked out itself, if it printed one in time. */
  printed(stat: string): Series | undefined {
    const { metric, name } = this.#series;
    return this.#find(`${metric}.${stat}`, name);
  }

  /** Where the lowest or the highest frame lies. An average, like any one frame, is between the two. */
  extreme(stat: 'min' | 'max'): Span {
    const sign = stat === 'max' ? 1 : -1;
    const furthest = (...all: (Series | undefined)[]): Figure =>
      all
        .flatMap((series) => this.#figure(series, stat) ?? [])
        .sort((a, b) => sign * (b.value - a.value))[0] ?? this.#open(-sign);
    const own = this.printed(stat);
    const whole = own && !this.#find(Mark.partial, this.#series.metric);
    const outer = whole ? furthest(own, this.#series) : this.#open(sign);
    // A long window still holds the warm-up's messages, so an extreme belongs to the interval only if it has changed.
    const before = own?.values[rangeOf(own, this.#span)[0] - 1];
    const isStale = before !== undefined && furthest(own).value === before;
    const inner = isStale
      ? furthest(this.printed(stat === 'max' ? 'min' : 'max'))
      : furthest(own, this.#series);
    return stat === 'max' ? [inner, outer] : [outer, inner];
  }

  /** While a window grows, each average includes all before it: their mean would be mostly of the beginning. */
  mean(plain: Figure): Figure | NoFigure {
    const running = runningMark(this.#timeline, this.#series);
    const last = running === undefined ? undefined : this.#figure(this.#series, 'last');
    // The last of averages since the start is the mean. Where they may be such, it must hold as well.
    if (last)
      return running === 1
        ? { ...last, basis: "the mean in the program's summary" }
        : worseOf(plain, last, this.#scope.criterion);
    return this.#pooledMean(plain);
  }

  /** Only what a program printed of single frames has their spread, and an average since the start hides a drift. */
  scatter(plain: Figure | NoFigure): Figure | NoFigure {
    const { criterion, supply } = this.#scope;
    const { metric, stat } = criterion;
    const printed = stat === 'stddev' && this.#figure(this.printed(stat), 'max');
    if (printed) return printed;
    const counts = this.#counts();
    const isGrowing = counts && new Set(sliceOf(counts, this.#span).values).size > 2;
    const isRunning =
      isGrowing || supply.periodMs === 'end' || runningMark(this.#timeline, this.#series) !== undefined;
    if (supply.digest === 'spot' || (stat === 'slope' && !isRunning)) return plain;
    return {
      problem: `The log gives ${metric} as averages${isRunning ? ' since the start' : ''}, and those do not prove its ${stat}. Print a line a frame.`,
    };
  }

  /** Beside single figures, which may be those of only some frames, a printed extreme counts too. */
  withExtremes(plain: Figure): Figure {
    const { criterion } = this.#scope;
    let figure = plain;
    for (const stat of ['min', 'max'] as const) {
      const printed = this.#figure(this.printed(stat), stat);
      if (!printed) continue;
      const isFurther = stat === 'max' ? printed.value > figure.value : printed.value < figure.value;
      if (criterion.stat === undefined) figure = worseOf(figure, printed, criterion);
      else if (criterion.stat === stat && isFurther) figure = printed;
    }
    return figure;
  }

  #counts(): Series | undefined {
    return this.#find(Mark.pooled, partOf(this.#series.name)) ?? this.#find(Mark.pooled, '');
  }

  #pooledMean(plain: Figure): Figure | NoFigure {
    const counts = this.#counts();
    if (!counts) return plain;
    const [from, to] = rangeOf(counts, this.#span);
    const [first = 0, last = 0] = [counts.values[from - 1], counts.values[to - 1]];
    const isGrowing = counts.values
      .slice(from, to)
      .every((count, index) => count > (counts.values[from + index - 1] ?? 0));
    if (!isGrowing) {
      if (last <= MOST_POOLED) return plain;
      return {
        problem: `Each average is over ${last} messages, which hides a change. Give the tool a --window of two seconds of messages.`,
      };
    }
    const averageAt = (index: number): number =>
      sliceOf(this.#series, { startMs: 0, endMs: counts.times[index] ?? -1 }).values.at(-1) ?? 0;
    const value = tidy((last * averageAt(to - 1) - first * averageAt(from - 1)) / (last - first));
    return { ...plain, value, basis: `the mean of ${last - first} messages` };
  }

  #find(metric: string, name: string): Series | undefined {
    const series = this.#timeline.of(this.#series.source, metric).find((one) => one.name === name);
    const [from, to] = series ? rangeOf(series, this.#span) : [0, 0];
    return to > from ? series : undefined;
  }

  #figure(series: Series | undefined, stat: Stat): Figure | undefined {
    const figure =
      series && figureOf(series, { ...this.#scope, criterion: { ...this.#scope.criterion, stat } });
    return figure && 'value' in figure ? figure : undefined;
  }

  #open(sign: number): Figure {
    return { value: sign * UNBOUNDED, basis: '', worst: this.#span };
  }
}

function unproven({ criterion, supply }: CriterionScope, [low, high]: Span): NoFigure {
  const { metric, stat, unit } = criterion;
  const lacks =
    supply.periodMs === 'end'
      ? `The program's summary has no ${stat ?? 'extremes'} of ${metric} over all frames`
      : `The log gives ${metric} ${supply.digest === 'spot' ? 'for one frame in each report' : 'as averages'}`;
  const isBounded = low.value > -UNBOUNDED && high.value < UNBOUNDED;
  const known = isBounded
    ? ` Its frames, which may include the warm-up's, lay from ${formatFigure(low.value)} to ${formatFigure(high.value, unit)}.`
    : '';
  const claim = stat ? `its ${stat}` : 'a bound on every frame';
  return {
    problem: `${lacks}, and that does not prove ${claim}.${known} Judge ${metric}.mean, or print a line a frame.`,
  };
}

/** The figure for a criterion, claiming no more than this kind of sample can prove. */
export function provenFigure(timeline: Timeline, series: Series, given: CriterionScope): Figure | NoFigure {
  const isRunning = runningMark(timeline, series) !== undefined;
  const scope: CriterionScope = isRunning
    ? { ...given, supply: { ...given.supply, digest: 'average' } }
    : given;
  const { criterion, supply } = scope;
  const { stat, metric } = criterion;
  const plain = figureOf(series, scope);
  const reports = new Reports(timeline, series, scope);
  if (supply.digest && (stat === 'stddev' || stat === 'slope')) return reports.scatter(plain);
  if ('problem' in plain) return plain;
  if (!supply.digest) return reports.withExtremes(plain);
  // A rate is an average by nature: a summary's is the throughput of the whole run.
  const isSummary = !isRunning || (!scope.isTimed && series.values.length === 1);
  if (metric === FPS && !stat && isSummary) return plain;
  if (stat === 'mean') return reports.mean(plain);
  if (stat === 'last' || stat === 'count') return plain;
  const isPercentile = stat !== undefined && stat in PERCENTILES;
  const printed = isPercentile && reports.printed(stat);
  if (printed) return figureOf(printed, scope);
  // Single frames, picked by the clock, are a fair sample. They only miss the rare ones.
  if (isPercentile && supply.digest === 'spot' && stat !== 'p99.9') return plain;
  if (scope.isFirstRules && !reports.printed('max')) return plain;
  const [lowest, highest] = [reports.extreme('min'), reports.extreme('max')];
  const all: Span = [lowest[0], highest[1]];
  const spans =
    stat === 'min' ? [lowest] : stat === 'max' ? [highest] : stat ? [all] : [highest, lowest, all];
  const settled = spans.map((span) => settle(span, criterion));
  // One end of the range can show that a bound is broken, but both are needed to show that it is kept.
  const shortfall = shortfallOf(criterion);
  const broken = settled
    .flatMap((one) => (one?.holds === false ? one.figure : []))
    .sort((a, b) => shortfall(b.value) - shortfall(a.value))[0];
  const figure = broken ?? settled.at(-1)?.figure;
  if (!figure || Math.abs(figure.value) === UNBOUNDED) return unproven(scope, all);
  return isPercentile ? { ...figure, basis: `${figure.basis}, which bounds the ${stat}` } : figure;
}

/** The statistic itself, where the log gives it. A bound on it is not enough for a script that sets its own. */
export function exactFigure(timeline: Timeline, series: Series, shared: CriterionScope): Figure | NoFigure {
  const scope = { ...shared, supply: supplyOfSeries(shared.supply, series.name) };
  // Only an exact value decides both `>=` and `<=`.
  const [above, below] = (['>=', '<='] as const).map((operator) => {
    const value = operator === '>=' ? -UNBOUNDED : UNBOUNDED;
    return provenFigure(timeline, series, { ...scope, criterion: { ...scope.criterion, operator, value } });
  });
  const isExact = above && below && 'value' in above && 'value' in below && above.value === below.value;
  return isExact ? above : { problem: 'The log only bounds it.' };
}
