import { StringDecoder } from 'node:string_decoder';
import { LINE_END, LONGEST_LINE } from '../../shared/parsers/parser.ts';

/** The beginning and the end, which are what a parser reads of a long line. */
const shortened = (line: string): string =>
  line.length > LONGEST_LINE + LINE_END + 1 ? line.slice(0, LONGEST_LINE + 1) + line.slice(-LINE_END) : line;

/** Cuts a stream into lines at each CR or LF, in flat memory however long a line is. Empty ones are left out. */
export class LineSplitter {
  readonly #decoder = new StringDecoder();
  #unfinished = '';

  push(data: Buffer): string[] {
    const lines = this.#decoder.write(data).split(/[\r\n]/);
    lines[0] = `${this.#unfinished}${lines[0]}`;
    this.#unfinished = shortened(lines.pop() ?? '');
    return lines.filter(Boolean).map(shortened);
  }
}
