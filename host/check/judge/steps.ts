// What the steps around a workload say to a verdict: `ready`, `forbid`, `after` and `results`.
import { Mark, unpackRemark } from '../../../shared/parsers/format.ts';
import { harmless } from '../../../shared/text.ts';
import { isLate, type Rules, type Supply } from '../definition/criteria.ts';
import type { CriterionScope } from './figure.ts';
import type { Finding } from './finding.ts';
import type { Ending, JudgeInput } from './input.ts';
import type { Series, Timeline } from './series/series.ts';

const RANK = { pass: 0, inconclusive: 1, fail: 2 } as const;

/** Empty if the step went well, and undefined if it never came to its end. */
export function problemOfStep(timeline: Timeline, step: 'ready' | 'after' | 'results'): string | undefined {
  const marks = timeline.of('board', Mark.step).map(({ name }) => unpackRemark(name));
  const text = marks.find(({ metric }) => metric === step)?.text;
  return text && harmless(text);
}

/**
 * What is printed after the end does not count: Python answers the SIGINT that stops it with a traceback. But the last
 * lines of a process that ended by itself may be read after that.
 */
export function forbiddenLine(timeline: Timeline, ending: Ending): string | undefined {
  const hasEndedItself = ({ source, name }: Series): boolean =>
    ending.kind === 'exited' &&
    source === 'workload' &&
    (ending.code === 0 || unpackRemark(name).series === (ending.process ?? ''));
  const [first] = (['workload', 'probe', 'after'] as const)
    .flatMap((source) => timeline.of(source, Mark.forbidden))
    .filter((mark) => (mark.times[0] ?? 0) <= ending.atMs || mark.source === 'after' || hasEndedItself(mark))
    .sort((a, b) => (a.times[0] ?? 0) - (b.times[0] ?? 0));
  if (!first) return undefined;
  const { metric: pattern, series, text } = unpackRemark(first.name);
  const kind =
    first.source === 'workload' && series ? 'process' : first.source.replace('after', 'after command');
  return `The ${kind}${series && ` ${series}`} printed a line that is forbidden (forbid: '${harmless(pattern)}'): "${harmless(text.trim())}".`;
}

/** A probe that crashed saw nothing from then on, however short the silence. It may go down with a workload that ends. */
export function failedProbe(
  timeline: Timeline,
  { supply, interval, isTimed }: CriterionScope,
): string | undefined {
  if (supply.source !== 'probe') return undefined;
  const untilMs = interval.endMs - (isTimed ? 0 : supply.maxGapMs);
  const failure = timeline
    .of('board', Mark.step)
    .filter(({ times: [atMs = 0] }) => atMs < untilMs)
    .map(({ name }) => unpackRemark(name))
    .find(({ metric, series }) => metric === 'probe' && (supply.parts?.has(series) ?? true));
  return (
    failure &&
    `The probe${failure.series && ` ${failure.series}`} ${harmless(failure.text)} before the interval was over.`
  );
}

export function neverReady({ rules, timeline }: JudgeInput): boolean {
  return rules.hasReady === true && problemOfStep(timeline, 'ready') === undefined;
}

/** Why `after` and `results` stand in the way of a PASS, if they do. */
function objectionOf(rules: Rules, timeline: Timeline): Finding | undefined {
  const [after, results] = [problemOfStep(timeline, 'after'), problemOfStep(timeline, 'results')];
  if (after) return { result: 'fail', observed: null, reason: after };
  if (results) return { result: 'inconclusive', observed: null, reason: results };
  const isCutShort = (rules.after && after === undefined) || (rules.results && results === undefined);
  if (!isCutShort) return undefined;
  const step =
    rules.after && after === undefined ? 'the after command had ended' : 'the result file was read';
  return { result: 'inconclusive', observed: null, reason: `The measurement was stopped before ${step}.` };
}

/** The objection falls on the criteria that those steps could supply, or on all if there are none. */
export function withObjection<Found extends Finding & { supply: Supply }>(
  { rules, timeline }: JudgeInput,
  findings: Found[],
): Found[] {
  const objection = objectionOf(rules, timeline);
  if (!objection) return findings;
  const dependsOnIt = ({ supply }: Found): boolean => isLate(supply.source);
  const isForAll = !findings.some(dependsOnIt);
  return findings.map((found) => {
    const stands = found.result === 'fail' && found.observed !== null;
    if (stands || RANK[found.result] > RANK[objection.result] || !(isForAll || dependsOnIt(found)))
      return found;
    return { ...found, ...objection, isSilent: false };
  });
}

/** Whether a step, or a forbidden line, keeps the measurement from passing whatever its figures are. */
export function isSpoilt({ rules, timeline, ending }: JudgeInput): boolean {
  return forbiddenLine(timeline, ending) !== undefined || objectionOf(rules, timeline) !== undefined;
}
