// One criterion, over a whole interval.
import { FPS, FRAME, isMeasurement } from '../../../shared/parsers/format.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { isLate, partOf } from '../definition/criteria.ts';
import { shortfallOf } from '../definition/criterion.ts';
import { provenFigure } from './summaries.ts';
import { brokenSensor, doubtOf, unitDoubt } from './doubt.ts';
import type { CriterionScope } from './figure.ts';
import { deathOf, type Finding, findingOf, nameOf, silenceOf } from './finding.ts';
import { findingOfFrames, heardSilenceOf } from './lateness.ts';
import { selectSeries } from './select.ts';
import { type Pace, paceOf, patientScope, withoutFirst } from './series/period.ts';
import { rangeOf, type Series, type Timeline } from './series/series.ts';

const MOST_NAMED = 12;
const RANK = { pass: 0, inconclusive: 1, fail: 2 } as const;

function inconclusive(reason: string): Finding {
  return { result: 'inconclusive', observed: null, reason };
}

function listed(names: string[]): string {
  return names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ', …' : '');
}

function giverOf({ supply, criterion }: CriterionScope): string {
  if (supply.isPart) return `${supply.source === 'probe' ? 'probe' : 'process'} ${criterion.series}`;
  return supply.source === 'after' ? 'after command' : supply.source;
}

/** Why a figure of that name from elsewhere does not count. */
function passedOver(timeline: Timeline, { supply, criterion: { metric } }: CriterionScope): string {
  if (supply.source === 'probe')
    return ` Where a probe can supply ${metric}, the workload's own does not count.`;
  const other = (['workload', 'probe'] as const).find((source) => timeline.of(source, metric).length > 0);
  if (supply.source !== 'after' || !other) return '';
  return ` Beside after:, the ${other}'s own counts only with a pattern, as in metrics: { ${metric}: '${metric}=(\\S+)' }.`;
}

/** Says which samples did come, since the cause is often a misspelt name or a statistic that the log lacks. */
export function absenceOf(timeline: Timeline, scope: CriterionScope): Finding {
  const { criterion, supply, interval } = scope;
  const { metric, series } = criterion;
  const doubt = doubtOf(timeline, scope, []);
  if (doubt !== undefined) return { ...inconclusive(doubt), isSilent: true };
  if (supply.source === 'board') return inconclusive(`The board gave no reading of ${metric}.`);
  const siblings = selectSeries(timeline, { metric }, supply, interval.endMs).map(({ name }) => name);
  if (siblings.length > 0 && series !== undefined) {
    const named = siblings.filter(Boolean);
    const others = named.length > 0 ? `It holds ${listed(named)}.` : 'Its series has no name.';
    return inconclusive(
      `The log has no series "${series}" of ${metric}.${didYouMean(series, named)} ${others}`,
    );
  }
  const printed = timeline
    .metrics(supply.source)
    .filter(isMeasurement)
    .filter(
      (name) =>
        !supply.isPart || timeline.of(supply.source, name).some((one) => supply.parts?.has(partOf(one.name))),
    );
  const others = [...new Set(printed.map((name) => (name === FRAME ? FPS : name)))].filter(
    (name) => name !== metric,
  );
  const instead = others.length > 0 ? `${didYouMean(metric, others)} It gave ${listed(others)}.` : '';
  return {
    ...inconclusive(
      `The ${giverOf(scope)} gave no sample of ${metric}.${instead}${passedOver(timeline, scope)}`,
    ),
    isSilent: true,
  };
}

function findingOfFigure(
  timeline: Timeline,
  series: Series,
  scope: CriterionScope,
  { hasSlowFirst }: Pace,
): Finding {
  const of = (samples: Series): Finding => {
    const figure = provenFigure(timeline, samples, scope);
    return 'problem' in figure ? inconclusive(figure.problem) : findingOf(figure, series, scope);
  };
  const [from, to] = rangeOf(series, scope.interval);
  const found = of(series);
  if (!hasSlowFirst || from > 0 || found.result !== 'fail') return found;
  return to > 1
    ? of(withoutFirst(series))
    : inconclusive(
        `${nameOf(scope, series)} gave only its first rate, which includes its wait for input. Measure for longer.`,
      );
}

function judgeSeries(timeline: Timeline, series: Series, shared: CriterionScope): Finding {
  if (series.times.length === 0) {
    const reason = `${nameOf(shared, series)} never reported a rate, while other series did.`;
    return { result: 'fail', observed: null, reason, isSilent: true };
  }
  const broken = brokenSensor(series, shared);
  if (broken !== undefined) return inconclusive(broken);
  const pace = paceOf(timeline, series, shared.supply, shared.interval.endMs);
  const scope = { ...shared, supply: pace.supply };
  const found = findingOfFrames(timeline, series, scope) ?? findingOfFigure(timeline, series, scope, pace);
  let silence = heardSilenceOf(timeline, series, scope);
  if (silence && series.times.length > 1 && !silenceOf(series, patientScope(scope, pace))) {
    const reason = `${silence.reason} That may be its period: measure for longer, or set maxGap:.`;
    silence = { ...silence, result: 'inconclusive', reason };
  }
  if (!silence || RANK[silence.result] < RANK[found.result]) return found;
  // A good figure beside a FAIL would mislead, as it covers only the time in which samples came.
  return found.result === 'fail'
    ? { ...silence, observed: found.observed, reason: `${silence.reason} ${found.reason}` }
    : silence;
}

export function judgeCriterion(timeline: Timeline, scope: CriterionScope): Finding {
  const { criterion, supply, interval } = scope;
  // A late figure's interval takes in the stop, at which a launch reports its nodes as dead.
  const death = isLate(supply.source) ? undefined : deathOf(timeline, scope);
  if (death) return death;
  const chosen = selectSeries(timeline, criterion, supply, interval.endMs);
  const shortfall = shortfallOf(criterion);
  const badness = ({ observed }: Finding): number =>
    observed === null ? Number.MAX_VALUE : shortfall(observed);
  const [worst] = chosen
    .map((series) => judgeSeries(timeline, series, scope))
    .sort((a, b) => RANK[b.result] - RANK[a.result] || badness(b) - badness(a));
  if (!worst) return absenceOf(timeline, scope);
  const silent = supply.owedBy?.find((part) => !chosen.some(({ name }) => partOf(name) === part));
  if (silent !== undefined && criterion.series === undefined && worst.result !== 'fail') {
    const reason = `${silent} gave no sample of ${criterion.metric}, though its parser reads that. To judge only another, write ${criterion.metric}[${partOf(chosen[0]?.name ?? '')}].`;
    return { ...inconclusive(reason), isSilent: true };
  }
  const doubt =
    worst.result === 'fail' && worst.observed !== null ? undefined : doubtOf(timeline, scope, chosen);
  // If the gap is due to values that could not be used, report that as the cause.
  if (doubt !== undefined)
    return worst.result === 'fail' ? { ...worst, reason: `${worst.reason} ${doubt}` } : inconclusive(doubt);
  const guess = worst.result === 'pass' && unitDoubt(timeline, scope, chosen, worst.observed ?? 0);
  if (guess) return inconclusive(guess);
  const count = new Set(chosen.map(({ name }) => name)).size;
  return count > 1 ? { ...worst, reason: `${worst.reason} It is the worst of ${count} series.` } : worst;
}
