import { StringDecoder } from 'node:string_decoder';
import { LONGEST_LINE } from '../../shared/parsers/parser.ts';

/** One more than a parser reads, so that it can tell that the line was cut. */
const KEPT = LONGEST_LINE + 1;

/** Cuts a stream into lines at each CR or LF, in flat memory however long a line is. Empty ones are left out. */
export class LineSplitter {
  readonly #decoder = new StringDecoder();
  #unfinished = '';

  push(data: Buffer): string[] {
    const lines = this.#decoder.write(data).split(/[\r\n]/);
    lines[0] = this.#unfinished.length < KEPT ? `${this.#unfinished}${lines[0]}` : this.#unfinished;
    this.#unfinished = lines.pop() ?? '';
    return lines.filter(Boolean).map((line) => line.slice(0, KEPT));
  }

  /** The last line, if the stream ended without ending it. */
  end(): string[] {
    return this.push(Buffer.from('\n'));
  }
}
