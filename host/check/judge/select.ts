// Which series a criterion reads.
import { FPS, FRAME, Mark } from '../../../shared/parsers/format.ts';
import { partOf, type Supply } from '../definition/criteria.ts';
import type { Criterion } from '../definition/criterion.ts';
import { NO_SAMPLES, type Series, type Timeline } from './series/series.ts';

export type Subject = Pick<Criterion, 'metric' | 'series'>;

/** `fps[det]` also means `det@process-4`: a second process that logs under the same node name. And it means `cam0@det`, a stream of the process `det`. */
export function isNamed(name: string, wanted: string | undefined): boolean {
  if (wanted === undefined) return true;
  const [have, want] = [name.normalize('NFKC').toLowerCase(), wanted.toLowerCase()];
  return have === want || have.startsWith(`${want}@`) || have.endsWith(`@${want}`);
}

/** Samples after `untilMs` are ignored: what a workload prints while it is stopped says nothing of its pace. */
export function selectSeries(
  timeline: Timeline,
  subject: Subject,
  supply: Supply,
  untilMs: number,
): Series[] {
  const seen = (metric: string): Series[] =>
    timeline.of(supply.source, metric).filter(({ times }) => (times[0] ?? Infinity) <= untilMs);
  const named = (metric: string): Series[] =>
    seen(metric).filter(
      ({ name }) => isNamed(name, subject.series) && (supply.parts?.has(partOf(name)) ?? true),
    );
  // The board's unnamed series is the sum of the processes.
  if (supply.source === 'board' && subject.series === undefined)
    return seen(subject.metric).filter(({ name }) => name === '');
  if (subject.metric !== FPS) return named(subject.metric);
  const counted = supply.countsFrames ? named(FRAME) : [];
  const countedNames = new Set(counted.map(({ name }) => name));
  // When frames are counted, the `fps` that a program prints is ignored, unless it belongs to another stream.
  const printed = named(FPS).filter(
    ({ name }) =>
      !countedNames.has(name) &&
      !counted.some((frames) => name === '' || (supply.parts && name === partOf(frames.name))),
  );
  const measured = [...counted, ...printed];
  const measuredNames = new Set(measured.map(({ name }) => name));
  // A node that has reported no rate yet counts as a series too, so that a healthy node cannot hide it.
  const waiting = named(Mark.waiting)
    .filter(({ name }) => measured.length > 0 && !measuredNames.has(name))
    .map((series) => ({ ...series, metric: FPS, ...NO_SAMPLES }));
  return [...measured, ...waiting];
}
