// The output of one measured command, turned into readings that carry its name.
import { StringDecoder } from 'node:string_decoder';
import type { Parser__Output } from '../../shared/generated/moss/board/v1/Parser.ts';
import { watchForbidden } from '../../shared/parsers/forbidden.ts';
import { Mark, packRemark, unpackRemark } from '../../shared/parsers/format.ts';
import { createParser, type Parser, type Reading } from '../../shared/parsers/parser.ts';
import { LineSplitter } from './lines.ts';

const REMARKS = new Set<string>([
  Mark.unreadable,
  Mark.impossible,
  Mark.unread,
  Mark.cut,
  Mark.smoothed,
  Mark.rewound,
  Mark.running,
  Mark.unitless,
]);
/** The series of these marks is not the name of a stream. */
const UNNAMED = new Set<string>([Mark.died, Mark.failed, Mark.partial]);

/** Two processes must never share a series: their frames would add up. */
function named(reading: Reading, name: string): Reading {
  if (name === '' || UNNAMED.has(reading.metric)) return reading;
  const within = (series: string): string => (series === '' ? name : `${series}@${name}`);
  if (!REMARKS.has(reading.metric)) return { ...reading, series: within(reading.series) };
  const remark = unpackRemark(reading.series);
  return { ...reading, series: packRemark({ ...remark, series: within(remark.series) }) };
}

/** A line that has not grown for this long is taken to be all that a hung program had to say. */
const HUNG_MS = 500;

interface Stream {
  read: (data: Buffer) => Reading[];
  /** Ends the open line for `forbid` alone: its figures may be half a number. */
  endForbidden: () => Reading[];
  heardMs: number;
}

export class Log {
  readonly origin: 'WORKLOAD' | 'PROBE' | 'AFTER';
  readonly name: string;
  readonly #stdout: Stream;
  readonly #stderr: Stream;

  constructor(origin: Log['origin'], name: string, spec: Partial<Parser__Output> | null, forbid: string[]) {
    this.origin = origin;
    this.name = name;
    const parse = createParser({ ...spec, frame: spec?.frame || undefined });
    this.#stdout = this.#openStream(parse, forbid);
    this.#stderr = this.#openStream(parse, forbid);
  }

  read(data: Buffer, isStderr: boolean, timeMs: number): Reading[] {
    const stream = isStderr ? this.#stderr : this.#stdout;
    stream.heardMs = timeMs;
    return stream.read(data);
  }

  /** A pattern with `$` or `\b` waits for the line's end, which never comes from a program that hangs. */
  forbiddenInHungLines(nowMs: number): { readings: Reading[]; timeMs: number }[] {
    return [this.#stdout, this.#stderr]
      .filter(({ heardMs }) => nowMs - heardMs >= HUNG_MS)
      .map(({ endForbidden, heardMs }) => ({ readings: endForbidden(), timeMs: heardMs }));
  }

  /** From the last lines, if the command ended without ending them. */
  end(): Reading[] {
    return [this.#stdout, this.#stderr].flatMap(({ read }) => read(Buffer.from('\n')));
  }

  #openStream(parse: Parser, forbid: string[]): Stream {
    const [lines, decoder] = [new LineSplitter(), new StringDecoder()];
    const watch = forbid.length > 0 ? watchForbidden(forbid, this.name) : undefined;
    const read = (data: Buffer): Reading[] => {
      const readings = watch?.(decoder.write(data)) ?? [];
      for (const line of lines.push(data))
        for (const reading of parse(line)) readings.push(named(reading, this.name));
      return readings;
    };
    return { read, endForbidden: () => watch?.('\n') ?? [], heardMs: Infinity };
  }
}
