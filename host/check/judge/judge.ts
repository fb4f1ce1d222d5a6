// The verdict on one measurement: a pure function of the rules and of what the board recorded.
import { formatDuration } from '../../../shared/duration.ts';
import { isMeasurement } from '../../../shared/parsers/format.ts';
import type { CriterionResult, Verdict } from '../../ledger/record.ts';
import { durationOf, isLate, partOf, planInterval, type Rules } from '../definition/criteria.ts';
import { explain } from './explain.ts';
import { absenceOf, judgeCriterion } from './criterion.ts';
import { brokenSoFar, intervalSoFar, scopeOf, watchedInterval } from './early.ts';
import type { CriterionScope } from './figure.ts';
import { deathOf, type Finding } from './finding.ts';
import type { Ending, JudgeInput, Observation } from './input.ts';
import { selectSeries } from './select.ts';
import type { Interval } from './series/series.ts';
import { failedProbe, forbiddenLine, neverReady, withObjection } from './steps.ts';
import { parserFailure } from './supplied-parser.ts';

export interface Judgement {
  verdict: Verdict;
  /** In the order of the rules. */
  criteria: CriterionResult[];
  /** One reason for the verdict. */
  reason: string;
  /** Paragraphs for the user and the model alike; empty for a PASS. */
  explanation: string[];
  /** As much of the measured interval as took place. */
  interval: Interval | undefined;
  /** When each failed criterion did worst. */
  worst: Interval[];
}

/** Clocks are read as floating point, and cross the wire. */
const CLOCK_SLACK_MS = 1;

export function worstVerdict(verdicts: readonly Verdict[]): Verdict {
  if (verdicts.includes('fail')) return 'fail';
  return verdicts.length === 0 || verdicts.includes('inconclusive') ? 'inconclusive' : 'pass';
}

/** A pipe may still hold a workload's last lines when it exits. One that runs to its end is judged on those too. */
function endingOf(rules: Rules, { timeline, ending }: Observation): Ending {
  if (ending.kind !== 'exited' || durationOf(rules) !== undefined) return ending;
  const atMs = timeline
    .all()
    .filter(({ source }) => source === 'workload')
    .reduce((latest, { times }) => Math.max(latest, times.at(-1) ?? 0), ending.atMs);
  return { ...ending, atMs };
}

export function measuredInterval(rules: Rules, observation: Observation): Interval | undefined {
  const { startMs } = observation;
  const ending = endingOf(rules, observation);
  if (startMs === undefined || startMs > ending.atMs) return undefined;
  return { startMs, endMs: Math.min(ending.atMs, startMs + (durationOf(rules) ?? Infinity)) };
}

export function isWhole({ rules, startMs, ending }: JudgeInput): boolean {
  const durationMs = durationOf(rules);
  if (durationMs === undefined) return ending.kind === 'exited';
  return startMs !== undefined && ending.atMs >= startMs + durationMs - CLOCK_SLACK_MS;
}

function describeExit({ code, signal }: Extract<Ending, { kind: 'exited' }>): string {
  if (signal) return `was killed by ${signal}`;
  return code === null ? 'ended' : `exited with status ${code}`;
}

/** The way the workload ended fails every criterion, whatever it printed. */
function fatalEnding(input: JudgeInput): string | undefined {
  const { rules, startMs, ending } = input;
  const durationMs = durationOf(rules);
  if (durationMs === undefined && ending.kind === 'timeout') {
    return `The workload had not ended after ${formatDuration(ending.atMs)} (timeout:). To measure one that never ends, add "for 10s" to a criterion.`;
  }
  if (ending.kind !== 'exited') return undefined;
  const exit = `The ${ending.process ? `process ${ending.process}` : 'workload'} ${describeExit(ending)}`;
  const line = ending.failedLine ? ` ${ending.failedLine}` : '';
  if (durationMs === undefined) return ending.code === 0 && !ending.signal ? undefined : `${exit}.${line}`;
  if (isWhole(input)) return undefined;
  return startMs === undefined || startMs > ending.atMs
    ? `${exit} after ${formatDuration(ending.atMs)}, before the ${formatDuration(durationMs)} interval began.${line}`
    : `${exit} after ${formatDuration(ending.atMs - startMs)} of the ${formatDuration(durationMs)} that it had to run.${line}`;
}

const unproven = (reason: string): Finding => ({ result: 'inconclusive', observed: null, reason });

function findingWithoutInterval(
  { rules, timeline, ending, startMs }: JudgeInput,
  scope: CriterionScope,
): Finding {
  const { criterion, supply } = scope;
  const death = deathOf(timeline, scope);
  if (death) return death;
  if (ending.kind === 'stopped') return unproven('The measurement was stopped before its interval began.');
  if (selectSeries(timeline, criterion, supply, Infinity).length === 0) return absenceOf(timeline, scope);
  if (startMs !== undefined) return unproven('The workload ended during the warm-up.');
  const { startsOn, awaitedParts } = planInterval(rules);
  const heard = timeline.all().filter(({ source, metric }) => source !== 'board' && isMeasurement(metric));
  const silent = awaitedParts.filter((part) => !heard.some(({ name }) => partOf(name) === part));
  const awaited = silent.join(' and ') || `the ${startsOn.join(' and the ') || 'workload'}`;
  return {
    ...unproven(`The interval never began: it waits for a first sample from ${awaited}.`),
    isSilent: silent.length > 0,
  };
}

function findingFor(input: JudgeInput, scope: CriterionScope): Finding {
  const { rules, timeline, ending, startMs } = input;
  // What a workload prints while it is being stopped is not measured.
  const untilMs = ending.kind === 'exited' ? Infinity : ending.atMs;
  const forbidden = forbiddenLine(timeline, ending);
  if (forbidden !== undefined) return { result: 'fail', observed: null, reason: forbidden, isSilent: true };
  if (ending.kind === 'lost') return unproven(ending.reason);
  const unread = parserFailure(timeline, untilMs);
  if (unread !== undefined) return unproven(unread);
  const fatal = fatalEnding(input);
  if (fatal !== undefined) return { result: 'fail', observed: null, reason: fatal, isSilent: true };
  if (neverReady(input)) return unproven('The measurement ended before the ready command had passed.');
  if (isLate(scope.supply.source)) {
    if (!isWhole(input))
      return unproven(`The measurement ended before ${scope.criterion.metric} could be judged.`);
    const death = deathOf(timeline, { ...scope, interval: { startMs: 0, endMs: ending.atMs } });
    return death ?? { ...judgeCriterion(timeline, scope), worst: undefined, isSilent: false };
  }
  if (isWhole(input) && scope.supply.periodMs === 'end') return judgeCriterion(timeline, scope);
  if (startMs === undefined || startMs > ending.atMs) return findingWithoutInterval(input, scope);
  if (isWhole(input)) {
    const found = judgeCriterion(timeline, scope);
    const blind = found.result === 'pass' ? failedProbe(timeline, scope) : undefined;
    return blind === undefined ? found : { ...unproven(blind), isSilent: true };
  }
  const after = formatDuration(ending.atMs - startMs);
  const cause = ending.kind === 'timeout' ? 'reached its timeout:' : 'was stopped';
  const { endMs } = intervalSoFar(rules, timeline, startMs);
  // After the stop began, a workload that shuts down is slow and silent with good reason.
  const interval = { startMs, endMs: Math.min(endMs, ending.atMs) };
  return (
    brokenSoFar(timeline, { ...scope, interval }) ??
    unproven(`The measurement ${cause} after ${after}, too early to judge this.`)
  );
}

/** Until the baseline's figure is known, a criterion that names it gives its own figure and no result. */
function findingAgainst(input: JudgeInput, scope: CriterionScope): Finding {
  if (!Number.isNaN(scope.criterion.value)) return findingFor(input, scope);
  const found = findingFor(input, { ...scope, criterion: { ...scope.criterion, value: 0 } });
  if (found.observed === null || found.result === 'inconclusive') return found;
  return {
    ...unproven(`There is no baseline's figure for "${scope.criterion.text}".`),
    observed: found.observed,
  };
}

export function judge(given: JudgeInput): Judgement {
  const input = { ...given, ending: endingOf(given.rules, given) };
  const { device, rules, ending } = input;
  const interval = measuredInterval(rules, input);
  const measured = rules.criteria.map((criterion) => {
    const scope = scopeOf(rules, criterion, interval ?? { startMs: 0, endMs: ending.atMs });
    return { ...findingAgainst(input, scope), criterion, supply: scope.supply, source: scope.supply.source };
  });
  // Those steps follow only a workload that did its part.
  const findings = isWhole(input) && ending.kind !== 'lost' ? withObjection(input, measured) : measured;
  const criteria = findings.map(({ criterion, observed, source, result, reason }): CriterionResult => {
    return { device, criterion: criterion.text, observed, unit: criterion.unit, source, result, reason };
  });
  const verdict = worstVerdict(criteria.map(({ result }) => result));
  const decisive = verdict === 'pass' ? undefined : criteria.find(({ result }) => result === verdict);
  const span = interval
    ? ` over ${formatDuration(interval.endMs - watchedInterval(rules, interval).startMs)}`
    : '';
  return {
    verdict,
    criteria,
    reason:
      decisive?.reason ?? (verdict === 'pass' ? `Every criterion held${span}.` : 'There is no criterion.'),
    explanation: explain(input, findings, interval),
    interval,
    worst: findings.flatMap(({ worst }) => worst ?? []),
  };
}
