// Made-up logs, put through the real parsers and the real judge.
import { expect as chaiExpect } from 'chai';
import { planInterval, validateRules } from '../../host/check/definition/criteria.ts';
import { parseCriterion } from '../../host/check/definition/criterion.ts';
import { judge } from '../../host/check/judge/judge.ts';
import { Timeline } from '../../host/check/judge/series/series.ts';
import { isMeasurement } from '../../shared/parsers/format.ts';
import { createParser } from '../../shared/parsers/parser.ts';

/** `[timeMs, line]` pairs, `rate` a second, from `from` up to `to` seconds. */
export function every(rate, from, to, line: any = 'MOSS frame') {
  return Array.from({ length: Math.round((to - from) * rate) }, (_, index): [number, string] => {
    const timeMs = from * 1000 + (index * 1000) / rate;
    return [timeMs, typeof line === 'string' ? line : line(index, timeMs / 1000)];
  });
}

export function samplesFrom(log, spec, source) {
  const parse = createParser(spec);
  return log
    .toSorted((a, b) => a[0] - b[0])
    .flatMap(([timeMs, line]) => parse(line).map((reading) => ({ ...reading, timeMs, source })));
}

/** Ten readings a second of each sensor, given as a function of the time in seconds. */
export function sensors(seconds, readers) {
  return every(10, 0, seconds).flatMap(([timeMs]) =>
    Object.entries<any>(readers).map(([metric, read]) => {
      return { timeMs, source: 'board', metric, series: '', value: read(timeMs / 1000) };
    }),
  );
}

/** What the agent would hand over for this log, were it to open and close the interval as planned. */
export function observe(expect, log, options: any = {}) {
  const { parser = {}, probe, probeLog = [], board = [], ending, ...timing } = options;
  const spec = (given) => (typeof given === 'string' ? { name: given } : given);
  const rules = {
    criteria: [expect].flat().map((text) => parseCriterion(text, parser.units ?? {})),
    parser: spec(parser),
    probe: spec(probe),
    ...timing,
  };
  validateRules(rules);
  const samples = [
    ...samplesFrom(log, rules.parser, 'workload'),
    ...samplesFrom(probeLog, rules.probe ?? {}, 'probe'),
    ...board,
  ].toSorted((a, b) => a.timeMs - b.timeMs);
  const { startsOn, warmupMs, durationMs } = planInterval(rules);
  const firsts = startsOn.map(
    (source) =>
      samples.find((sample) => sample.source === source && isMeasurement(sample.metric))?.timeMs ?? NaN,
  );
  const opening = Math.max(0, ...firsts) + warmupMs;
  const startMs = Number.isNaN(opening) ? undefined : opening;
  const planned =
    durationMs === undefined
      ? { kind: 'exited', code: 0, atMs: (samples.at(-1)?.timeMs ?? 0) + 20 }
      : startMs === undefined
        ? { kind: 'no-sample', atMs: 30_000 }
        : { kind: 'completed', atMs: startMs + durationMs };
  const tail = (lines) => lines.slice(-40).map(([, line]) => line);
  const lastLines = { workload: tail(log), probe: tail(probeLog) };
  return {
    device: 'rdk-01',
    rules,
    samples,
    timeline: new Timeline(samples),
    startMs,
    ending: ending ?? planned,
    lastLines,
  };
}

export const judgeLog = (expect, log, options?) => judge(observe(expect, log, options));

export function expectVerdict(judgement, verdict, reason?) {
  chaiExpect(judgement.verdict, judgement.reason).to.equal(verdict);
  if (reason) chaiExpect(judgement.reason).to.contain(reason);
  return judgement;
}

export const trosLine = (node, rate, process = `${node}-1`) =>
  `[${process}] [WARN] [1760000001.120000000] [${node}]: input fps: 30.05, out fps: ${rate.toFixed(2)}, infer time ms: 41, post process time ms: 3`;

export const hzLines = (timeMs, rate, window) => [
  [timeMs, `average rate: ${rate.toFixed(3)}`],
  [timeMs, `\tmin: 0.031s max: 0.090s std dev: 0.01200s window: ${window}`],
];

export const ffmpegLine = (frame, more = '') =>
  `frame=${String(frame).padStart(5)} fps= 30 q=-0.0 size=N/A time=00:00:02.53 bitrate=N/A ${more}speed=1.01x    `;

export const gstLine = (message, sink = 'fpsdisplaysink0') =>
  `/GstPipeline:pipeline0/GstFPSDisplaySink:${sink}: last-message = ${message}`;

/** Readings as `metric[series]=value`. */
export function readingsOf(spec, ...lines) {
  const parse = createParser(typeof spec === 'string' ? { name: spec } : spec);
  return lines
    .flatMap((line) => parse(line))
    .map(
      ({ metric, series, value }) =>
        `${metric}${series && `[${series.trim().replaceAll(/\s+/g, ' ')}]`}=${Number(value.toFixed(2))}`,
    );
}
