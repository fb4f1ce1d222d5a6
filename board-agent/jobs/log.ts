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

export class Log {
  readonly origin: 'WORKLOAD' | 'PROBE' | 'AFTER';
  readonly name: string;
  readonly #stdout: (data: Buffer) => Reading[];
  readonly #stderr: (data: Buffer) => Reading[];

  constructor(origin: Log['origin'], name: string, spec: Partial<Parser__Output> | null, forbid: string[]) {
    this.origin = origin;
    this.name = name;
    const parse = createParser({ ...spec, frame: spec?.frame || undefined });
    this.#stdout = this.#openStream(parse, forbid);
    this.#stderr = this.#openStream(parse, forbid);
  }

  read(data: Buffer, isStderr: boolean): Reading[] {
    return isStderr ? this.#stderr(data) : this.#stdout(data);
  }

  /** From the last lines, if the command ended without ending them. */
  end(): Reading[] {
    return [this.#stdout, this.#stderr].flatMap((read) => read(Buffer.from('\n')));
  }

  #openStream(parse: Parser, forbid: string[]): (data: Buffer) => Reading[] {
    const [lines, decoder] = [new LineSplitter(), new StringDecoder()];
    const watch = forbid.length > 0 ? watchForbidden(forbid, this.name) : undefined;
    return (data) => {
      const readings = watch?.(decoder.write(data)) ?? [];
      for (const line of lines.push(data))
        for (const reading of parse(line)) readings.push(named(reading, this.name));
      return readings;
    };
  }
}
