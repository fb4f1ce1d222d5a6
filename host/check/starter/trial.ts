// Tries a workload: first to hear its log, then for its figures, and last as the check that is to be written.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { formatDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { FPS, FRAME, isMeasurement } from '../../../shared/parsers/format.ts';
import { createParser, formatOf, type ParserSpec, recogniseFormat } from '../../../shared/parsers/parser.ts';
import type { Run } from '../../ledger/run.ts';
import { parseCheck } from '../definition/check.ts';
import { readMeasurement } from '../evidence/evidence.ts';
import type { Ending } from '../judge/input.ts';
import { suggestPatterns } from '../judge/suggest.ts';
import { measure, type RoundControls } from '../measure/measure.ts';
import { type BoardResult, type RoundResult, shortfallsOf } from '../round.ts';
import { boundsFor } from './bounds.ts';
import { starterText } from './text.ts';

/** The keys of a check file, but for `expect`. */
export type StarterKeys = Record<string, unknown> & { parser?: string; frame?: string };

export interface Starter {
  text: string;
  /** What reads the log, in words, if anything does. */
  reader: string | undefined;
  /** Of the check in `text`. */
  result: RoundResult;
}

/** The second look is for a program that takes long to load, or reports seldom. */
const LOOKS = ['3s', '15s'];
const WARMUP = '1s';
const INTERVAL_MS = 4000;
const REPORTS_IN_INTERVAL = 3;
/** Any board gives it, so the interval begins as the workload does. */
const ANY_RUN = 'mem >= 0';
/** Fewer lines of a kind are a program's start-up, or its last words. */
const LINES_OF_A_REPORT = 3;
const MOST_LINES = 5000;
const WORKLOAD_LINE = /^ *[\d.]+ workload (.*)$/gm;

function failure(board: BoardResult | undefined, exitCode = board?.exitCode): MossError {
  const why = board ? [...new Set([board.reason, ...shortfallsOf(board)])].join('\n') : '';
  return new MossError(exitCode || Exit.unproven, `No check was written. ${why}`, { next: board?.next });
}

function firstMetricIn(lines: string[], spec: ParserSpec): string {
  const readings = lines.flatMap(createParser(spec));
  const first =
    readings.find(({ metric }) => isMeasurement(metric) && !metric.includes('.'))?.metric ?? FRAME;
  return first === FRAME ? FPS : first;
}

function readerFor(lines: string[], hasEnded: boolean): StarterKeys | undefined {
  const parser = recogniseFormat(lines);
  if (parser !== undefined) return { parser };
  const found = suggestPatterns(lines).filter((one) => hasEnded || one.lines >= LINES_OF_A_REPORT);
  const metrics = found.map(({ metric, pattern, unit }) => [metric, unit ? { pattern, unit } : pattern]);
  return found.length > 0 ? { metrics: Object.fromEntries(metrics) } : undefined;
}

export class Trial {
  readonly #run: Run;
  readonly #file: string;
  readonly #device: string;
  readonly #controls: RoundControls;

  constructor(run: Run, file: string, device: string, controls: RoundControls) {
    this.#run = run;
    this.#file = file;
    this.#device = device;
    this.#controls = controls;
  }

  async carryOut(given: StarterKeys): Promise<Starter> {
    const { reading, hasEnded, lines } = await this.#listen(given);
    const { periodMs } = formatOf({ name: reading?.parser });
    const lengthMs =
      periodMs === 'end' || hasEnded ? 0 : Math.max(INTERVAL_MS, periodMs * REPORTS_IN_INTERVAL);
    const timing = lengthMs > 0 && { warmup: WARMUP, duration: formatDuration(lengthMs) };
    const keys = { ...given, ...reading, ...timing, ...given };
    // A criterion on the log makes the interval wait for its first sample.
    const awaited =
      reading && firstMetricIn(lines, parseCheck({ ...keys, expect: [ANY_RUN] }, dirname(this.#file)).parser);
    this.#say(reading ? 'Taking its figures.' : 'Its log gives no figures, so only the board is read.');
    const { board } = await this.#measure({ ...keys, expect: [awaited ? `${awaited}.last >= 0` : ANY_RUN] });
    const bounds = boundsFor(board.evidence?.figures ?? []);
    const reader = reading && (reading.parser ? `the ${reading.parser} parser` : 'patterns of its own');
    for (;;) {
      if (!bounds.some(({ isActive }) => isActive)) throw this.#nothingToBound(board);
      const text = starterText(keys, bounds);
      this.#say('Trying the check.');
      const { result } = await this.#measure(parse(text, { schema: 'failsafe' }));
      if (result.verdict === 'pass') return { text, reader, result };
      const missed = result.criteria.filter((row) => row.result !== 'pass').map((row) => row.criterion);
      const unsteady = bounds.filter(({ criterion, isActive }) => isActive && missed.includes(criterion));
      if (unsteady.length === 0 || missed.length === result.criteria.length) throw failure(result.boards[0]);
      for (const bound of unsteady) {
        Object.assign(bound, {
          isActive: false,
          comment: `${bound.comment}, but did not hold a second time`,
        });
      }
    }
  }

  #nothingToBound(board: BoardResult): MossError {
    return new MossError(
      Exit.unproven,
      ['No check was written: the workload gave no figure.', ...board.explanation].join('\n'),
      {
        next: 'Have it print "MOSS frame latency=12.5" for each frame, and run this again.',
      },
    );
  }

  #say(text: string): void {
    this.#run.append({ type: 'notice', text });
  }

  async #listen(
    given: StarterKeys,
  ): Promise<{ reading?: StarterKeys | undefined; hasEnded: boolean; lines: string[] }> {
    const { parser, frame, warmup: _warmup, ...rest } = given;
    for (const duration of LOOKS) {
      this.#say(`Listening to the workload for up to ${duration}.`);
      const { board, folder, ending } = await this.#measure({ ...rest, duration, expect: [ANY_RUN] });
      const hasEnded = ending.kind === 'exited' && ending.code === 0;
      if (!hasEnded && ending.kind !== 'completed') throw failure(board);
      const log = readFileSync(join(folder, 'output.log'), 'utf8');
      const lines = Array.from(log.matchAll(WORKLOAD_LINE), ([, text = '']) => text).slice(-MOST_LINES);
      const reading = (parser ?? frame) ? { parser, frame } : readerFor(lines, hasEnded);
      if (reading || hasEnded) return { reading, hasEnded, lines };
    }
    return { hasEnded: false, lines: [] };
  }

  async #measure(
    keys: unknown,
  ): Promise<{ result: RoundResult; board: BoardResult; folder: string; ending: Ending }> {
    const check = parseCheck(keys, dirname(this.#file), this.#file);
    const result = await measure(this.#run, check, [this.#device], { ...this.#controls, definedBy: 'user' });
    const [board] = result.boards;
    if (!board?.evidence) throw failure(board);
    const { ending } = readMeasurement(this.#run.dir, board.evidence);
    return { result, board, ending, folder: join(this.#run.dir, board.evidence.folder) };
  }
}
