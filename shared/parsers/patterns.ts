// A check file's own `frame:` and `metrics:` patterns.
import { setFlagsFromString } from 'node:v8';
import { messageOf, refuse } from '../error.ts';
import { keepingUp } from '../time-limit.ts';
import { type Emit, FRAME, untilFailure } from './format.ts';
import { BOARD_METRICS, METRIC_NAME } from './metrics.ts';
import { type Matcher, valueReader } from './pattern-value.ts';
import { unitWatcher } from './unitless.ts';
import type { Units } from './units.ts';

export interface Patterns {
  /** Each matching line is one frame. */
  frame?: string | undefined;
  /** Each matching line is one sample: the group named `value`, or else the first. */
  metrics?: Record<string, string> | undefined;
  /** What a metric's numbers are printed in, where its lines do not say. */
  units?: Units | undefined;
}

const LINEAR_FLAGS = [
  'enable-experimental-regexp-engine',
  'enable-experimental-regexp-engine-on-excessive-backtracks',
];
let hasMatchedLines = false;

/** Under other flags V8 refuses all cached code. So they stay set only where a log is read, not where a check is. */
function withLinearEngine<T>(work: () => T): T {
  for (const flag of LINEAR_FLAGS) setFlagsFromString(`--${flag}`);
  try {
    return work();
  } finally {
    if (!hasMatchedLines) for (const flag of LINEAR_FLAGS) setFlagsFromString(`--no-${flag}`);
  }
}

/** V8 moves such a pattern to its linear engine once it backtracks too much. That takes no look-around or long count. */
function canRunLinearly(source: string): boolean {
  try {
    // oxlint-disable-next-line no-invalid-regexp -- `l` is V8's own flag for that engine
    return withLinearEngine(() => new RegExp(source, 'l')).flags === 'l';
  } catch {
    return false;
  }
}

export function compile(owner: string, source: string): Matcher {
  let pattern: RegExp;
  try {
    pattern = withLinearEngine(() => new RegExp(source));
  } catch (error) {
    return refuse(`The pattern for ${owner} is not valid: ${messageOf(error)}`, 'Write it as in JavaScript.');
  }
  function match(line: string): RegExpExecArray | null {
    if (hasMatchedLines) return pattern.exec(line);
    return withLinearEngine(() => {
      // A check's patterns are tried on the empty line when it is read.
      hasMatchedLines = line !== '';
      return pattern.exec(line);
    });
  }
  return keepingUp(`The pattern for ${owner}`, match, canRunLinearly(source));
}

function compileMetric(name: string, source: string): Matcher {
  if (!METRIC_NAME.test(name) || name === FRAME) {
    refuse(`"${name}" cannot name a metric.`, 'Use letters, digits and _, and count frames with `frame:`.');
  }
  if (BOARD_METRICS.has(name)) {
    refuse(`The board itself measures "${name}", so no pattern can supply it.`, 'Choose another name.');
  }
  const pattern = compile(name, source);
  // With an empty alternative any pattern matches, and so shows its groups.
  const shape = new RegExp(`|${source}`).exec('');
  const names = Object.keys(shape?.groups ?? {});
  if (!names.includes('value') && (names.includes('series') || (shape?.length ?? 0) < 2)) {
    refuse(`The pattern for ${name} has no group for its value.`, `Mark it: '${name}=(?<value>[\\d.]+)'`);
  }
  return pattern;
}

/** Throws where a pattern cannot be used. */
export function readPatterns({ frame, metrics = {}, units }: Patterns, emit: Emit): (line: string) => void {
  const framePattern = frame === undefined ? undefined : compile('frame', frame);
  if (framePattern?.('')) {
    refuse('The pattern for frame matches an empty line.', "Name the text of a frame's line: '^got frame'");
  }
  const metricPatterns = Object.entries(metrics).map(([written, source]) => {
    const name = written.toLowerCase();
    return { name, read: valueReader(name, source, compileMetric(name, source), units) };
  });
  const watchUnit = unitWatcher(emit);
  return untilFailure(emit, (line) => {
    const counted = framePattern?.(line);
    if (counted) emit(FRAME, 1, counted.groups?.series);
    for (const { name, read } of metricPatterns) {
      const found = read(line);
      if (!found) continue;
      emit(name, found.value, found.series);
      watchUnit(name, found.value, line);
    }
  });
}
