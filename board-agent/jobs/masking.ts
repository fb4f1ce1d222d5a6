// A measurement's secrets stay out of its records, since whoever collects them later may not know what to mask.
// Parsers read the output as it was printed, so no figure changes.
import type { Output } from '../../shared/generated/moss/board/v1/Output.ts';
import { maskCutWith, MaskedStream, type Masks, maskWith } from '../../shared/masks.ts';

/** No parser has cut a shorter name, so one that only begins as a secret does keeps its name. */
const MAY_BE_CUT = 100;

export class Masking {
  readonly #masks: Masks;
  readonly #streams = new Map<string, { output: Output; stream: MaskedStream }>();
  readonly #series = new Map<string, string>();

  constructor(masks: Record<string, string>) {
    this.#masks = new Map(Object.entries(masks));
  }

  output(output: Omit<Output, 'data'>, data: Buffer): Buffer {
    if (this.#masks.size === 0) return data;
    const key = `${output.origin} ${output.name} ${output.isStderr}`;
    const known = this.#streams.get(key) ?? {
      output,
      stream: new MaskedStream(this.#masks),
    };
    this.#streams.set(key, known);
    return known.stream.push(data);
  }

  /** What was held back in case a secret began there. */
  rest(): Output[] {
    return [...this.#streams.values()]
      .map(({ output, stream }) => ({ ...output, data: stream.end() }))
      .filter(({ data }) => data.length > 0);
  }

  /** A parser's remark holds a metric, a series and a line, and the judge matches the first two by name. */
  series(name: string): string {
    if (this.#masks.size === 0) return name;
    return name
      .split('\n')
      .map((part) => this.#alias(part))
      .join('\n');
  }

  /** Two series that differ only in a secret stay two: added up, their frames would pass for one fast camera. */
  #alias(name: string): string {
    const masked = name
      .split('…')
      .map((piece) => (piece.length < MAY_BE_CUT ? maskWith : maskCutWith)(this.#masks, piece))
      .join('…');
    if (masked === name) return name;
    const alias = this.#series.get(name) ?? `${masked} #${this.#series.size + 1}`;
    this.#series.set(name, alias);
    return alias;
  }
}
