// Explains a failure: when it was worst, what the board was doing then, and what was last printed.
import { unitOf } from '../../../shared/parsers/metrics.ts';
import { formatOf, recogniseFormat } from '../../../shared/parsers/parser.ts';
import type { Source } from '../../../shared/sample.ts';
import { harmless } from '../../../shared/text.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import type { Criterion } from '../definition/criterion.ts';
import { percentile } from './figure.ts';
import { describeStretch, type Finding } from './finding.ts';
import type { JudgeInput } from './input.ts';
import { type Interval, sliceOf, sumOf, type Timeline } from './series/series.ts';
import { neverReady } from './steps.ts';
import { isMeasurement } from '../../../shared/parsers/format.ts';
import { describeSuggestions, suggestPatterns } from './suggest.ts';
import { supplyOf } from '../definition/criteria.ts';
import { memoryRemarks, threadRemarks } from './causes.ts';
import { selectSeries } from './select.ts';
import { recurringStall } from './stalls.ts';

type Found = Finding & { criterion: Criterion; source: Source };

interface Level {
  during: number;
  /** The median over the whole interval. */
  usual: number;
}

const SENSORS = [
  'temp',
  'cpu_freq',
  'throttled',
  'cpu',
  'job_cpu',
  'bpu',
  'gpu',
  'npu',
  'mem',
  'job_rss',
  'board_power',
];
/** A single sample has no length, so the board is read for this long before it. */
const SHORTEST_LOOK_MS = 500;
const SATURATED_PERCENT = 90;
const IDLE_PERCENT = 20;
const LINES_SHOWN = 10;
const LINE_WIDTH = 240;

function levelsDuring(timeline: Timeline, worst: Interval, interval: Interval): Map<string, Level> {
  const look = { ...worst, startMs: Math.min(worst.startMs, worst.endMs - SHORTEST_LOOK_MS) };
  const levels = new Map<string, Level>();
  for (const metric of SENSORS) {
    const series = timeline.of('board', metric).find(({ name }) => name === '');
    const values = series ? sliceOf(series, look).values : [];
    if (!series || values.length === 0) continue;
    const isPeak = metric === 'temp' || metric === 'throttled';
    const during = isPeak ? percentile(values, 100) : sumOf(values) / values.length;
    const usual = percentile(sliceOf(series, interval).values, 50);
    levels.set(metric, { during, usual: Number.isNaN(usual) ? during : usual });
  }
  return levels;
}

function describeLevel(metric: string, { during, usual }: Level): string {
  if (metric === 'throttled') return during > 0 ? 'throttled' : 'not throttled';
  const shown = (value: number): string => formatFigure(Math.round(value), unitOf(metric));
  const differs = Math.abs(during - usual) > Math.max(3, Math.abs(usual) * 0.1);
  return `${metric} ${shown(during)}${differs ? ` (usually ${shown(usual)})` : ''}`;
}

/** Only what the readings show. A low clock alone is no throttling: a governor lowers it when there is no work. */
function remarksOn(levels: Map<string, Level>, ofThreads: string[] | undefined): string[] {
  const during = (metric: string): number => levels.get(metric)?.during ?? NaN;
  const remarks: string[] = [];
  if (during('throttled') > 0)
    remarks.push('The board was throttling: look at its cooling and its power supply.');
  else if (during('cpu_freq') < 0.8 * (levels.get('cpu_freq')?.usual ?? NaN)) {
    remarks.push("The CPU's clock had dropped, with no throttling reported: look at the governor.");
  }
  for (const unit of ['bpu', 'gpu', 'npu']) {
    if (during(unit) >= SATURATED_PERCENT) remarks.push(`The ${unit.toUpperCase()} was fully loaded.`);
  }
  // `job_cpu` is a share of one core, and `cpu` of all of them.
  const [all, own] = [during('cpu'), during('job_cpu')];
  if (all >= SATURATED_PERCENT) {
    remarks.push(`The CPU was fully loaded${own < all / 2 ? ', mostly by other programs' : ''}.`);
  } else if (!ofThreads && Math.abs(own - 100) <= 100 - SATURATED_PERCENT) {
    remarks.push(
      "The workload used one core's worth of time, with others to spare: a single thread may limit it.",
    );
  }
  if (ofThreads) remarks.push(...ofThreads);
  else if (own < IDLE_PERCENT) remarks.push('The workload itself used little CPU, so it was mostly waiting.');
  if (during('mem') >= SATURATED_PERCENT) remarks.push('Memory was nearly full.');
  return remarks;
}

/** A paragraph for each stretch of time, naming the criteria that did worst in it. No remark is made twice. */
function explainWorst(timeline: Timeline, findings: readonly Found[], interval: Interval): string[] {
  const stretches = new Map<string, { worst: Interval; texts: string[] }>();
  for (const { criterion, worst } of findings) {
    if (!worst) continue;
    const when = describeStretch(worst, interval);
    stretches.set(when, { worst, texts: [...(stretches.get(when)?.texts ?? []), `"${criterion.text}"`] });
  }
  const said = new Set<string>();
  return Array.from(stretches, ([when, { worst, texts }]) => {
    const levels = levelsDuring(timeline, worst, interval);
    const readings = [...levels].map(([metric, level]) => describeLevel(metric, level));
    const board = readings.length > 0 ? [`The board then: ${readings.join(', ')}.`] : [];
    const ofThreads = threadRemarks(timeline, worst, {
      jobCpu: levels.get('job_cpu')?.during ?? 0,
      isBoardFull: (levels.get('cpu')?.during ?? 0) >= SATURATED_PERCENT,
    });
    const remarks = remarksOn(levels, ofThreads).filter((remark) => !said.has(remark));
    for (const remark of remarks) said.add(remark);
    return [`${texts.join(' and ')} did worst ${when}.`, ...board, ...remarks].join(' ');
  });
}

/** What shows only over the whole interval. */
function explainPatterns(
  { rules, timeline }: JudgeInput,
  findings: readonly Found[],
  interval: Interval,
): string[] {
  const stalls = findings.flatMap(({ criterion, worst }) =>
    selectSeries(
      timeline,
      criterion,
      supplyOf(rules, criterion.metric, criterion.series),
      interval.endMs,
    ).flatMap((series) => (worst ? recurringStall(timeline, series, worst, interval) : [])),
  );
  const hasFailed = findings.some(({ result }) => result === 'fail');
  return [...new Set(stalls), ...(hasFailed ? memoryRemarks(timeline, interval) : [])];
}

function explainSilence({ rules, lastLines, timeline }: JudgeInput, source: 'workload' | 'probe'): string[] {
  const lines = lastLines?.[source]?.filter((line) => line.trim() !== '');
  if (!lines) return [];
  if (lines.length === 0) return [`The ${source} printed nothing.`];
  const shown = lines.slice(-LINES_SHOWN).map((line) => `  ${harmless(line.slice(0, LINE_WIDTH))}`);
  const paragraphs = [[`The ${source} last printed:`, ...shown].join('\n')];
  const name = recogniseFormat(lines);
  const spec = source === 'probe' ? rules.probe : rules.parser;
  if (name !== undefined && spec && formatOf({ name }) !== formatOf(spec)) {
    const how =
      source === 'probe'
        ? `Give the probe "parser: ${name}".`
        : `Add "parser: ${name}" to the check, or --parser ${name}.`;
    paragraphs.push(`That is the ${name} format. ${how}`);
  }
  const isUnread = name === undefined && !timeline.metrics(source).some(isMeasurement);
  const suggested = isUnread ? describeSuggestions(suggestPatterns(lines)) : '';
  return suggested === '' ? paragraphs : [...paragraphs, suggested];
}

/** Of several processes, only the one that the reason names, if it names one. */
function explainParts(input: JudgeInput, source: 'workload' | 'probe', reasons: string[]): string[] {
  const { rules, lastLines } = input;
  const parts = rules.parts?.filter((part) => part.source === source) ?? [];
  if (parts.length === 0) return explainSilence(input, source);
  const words = new Set(reasons.flatMap((reason) => reason.split('"')[0]?.split(/\.?(?:[\s[\]@,]|$)/) ?? []));
  const named = parts.filter(({ name }) => words.has(name));
  return (named.length > 0 ? named : parts).flatMap(({ name, parser }) => {
    const own = {
      rules: { ...rules, parser, probe: parser },
      lastLines: { [source]: lastLines?.parts?.[name] },
    };
    const who = `${source === 'probe' ? 'probe' : 'process'} ${name}`;
    return explainSilence({ ...input, ...own }, source).map((text) =>
      text
        .replace(`The ${source} `, `The ${who} `)
        .replace(/ to the check, or --parser \S+$/, ` to the ${who}.`),
    );
  });
}

/** The last words of the step that failed. Those of `before` are kept only if the workload never started. */
function explainSteps(input: JudgeInput, findings: readonly Found[]): string[] {
  const isAfter = findings.some(
    ({ result, reason }) => result !== 'pass' && reason.includes('after command'),
  );
  const step = input.lastLines?.before?.length ? 'before' : neverReady(input) ? 'ready' : isAfter && 'after';
  const lines = step ? (input.lastLines?.[step] ?? []) : [];
  const shown = lines.slice(-LINES_SHOWN).map((line) => `  ${harmless(line.slice(0, LINE_WIDTH))}`);
  return shown.length > 0 ? [[`The ${step} command last printed:`, ...new Set(shown)].join('\n')] : [];
}

export function explain(
  input: JudgeInput,
  findings: readonly Found[],
  interval: Interval | undefined,
): string[] {
  const silent = findings.filter(({ isSilent }) => isSilent);
  const reasons = silent.map(({ reason }) => reason);
  const isStuck = neverReady(input) && input.timeline.latestMs > 0;
  // When a probe gets no samples, the cause is most often in the workload's own output.
  const sources = silent.some(({ source }) => source === 'probe')
    ? (['workload', 'probe'] as const)
    : (['workload'] as const);
  return [
    ...(interval ? explainWorst(input.timeline, findings, interval) : []),
    ...(interval ? explainPatterns(input, findings, interval) : []),
    ...explainSteps(input, findings),
    ...(silent.length > 0 || isStuck
      ? sources.flatMap((source) => explainParts(input, source, reasons))
      : []),
  ];
}
