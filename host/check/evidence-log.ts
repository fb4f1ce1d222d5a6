// output.log: what a job printed, a line at a time, each with the board's time and its origin.
import { appendFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { LONGEST_LINE } from '../../shared/parsers/parser.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';
import type { LogLine, Origin } from './evidence.ts';

/** Past this the file takes only the last lines, when it is closed. */
const LARGEST_BYTES = 32 * 2 ** 20;
const TAIL_LINES = 200;

interface Stream {
  origin: Origin;
  decoder: StringDecoder;
  /** The line that has not ended yet, and when its last bytes came. */
  open: string;
  timeMs: number;
}

function stamped({ timeMs, origin, text }: LogLine): string {
  return `${(timeMs / 1000).toFixed(3).padStart(10)} ${origin.padEnd(8)} ${text}\n`;
}

export class OutputLog {
  readonly #path: string;
  readonly #streams = new Map<string, Stream>();
  /** Kept for each origin, so that a chatty workload does not push out the probe's last words. */
  readonly #tails = new Map<Origin, LogLine[]>();
  #unwritten: LogLine[] = [];
  #skipped = 0;
  #bytes = 0;

  constructor(path: string) {
    this.#path = path;
    appendFileSync(path, '');
  }

  add(origin: Origin, isStderr: boolean, timeMs: number, data: Buffer): void {
    const key = `${origin} ${isStderr}`;
    const stream = this.#streams.get(key) ?? { origin, decoder: new StringDecoder(), open: '', timeMs };
    this.#streams.set(key, stream);
    const lines = (stream.open + stream.decoder.write(data)).split(/[\r\n]+/);
    // Twice the limit, so that a secret across the cut is still whole when it is masked.
    stream.open = (lines.pop() ?? '').slice(0, 2 * LONGEST_LINE);
    stream.timeMs = timeMs;
    for (const line of lines) this.#take(origin, timeMs, line);
  }

  /** A line of moss's own, such as the mark where the board dropped output. */
  mark(timeMs: number, text: string): void {
    this.#endLines();
    this.#take('moss', timeMs, `[${text}]`);
  }

  linesOf(origin: Origin): LogLine[] {
    return this.#tails.get(origin)?.slice(-TAIL_LINES) ?? [];
  }

  get tail(): LogLine[] {
    return [...this.#tails.keys()]
      .flatMap((origin) => this.linesOf(origin))
      .sort((a, b) => a.timeMs - b.timeMs)
      .slice(-TAIL_LINES);
  }

  flush(): void {
    if (this.#bytes > LARGEST_BYTES) {
      this.#skipped += Math.max(0, this.#unwritten.length - TAIL_LINES);
      this.#unwritten = this.#unwritten.slice(-TAIL_LINES);
    } else this.#write();
  }

  close(): void {
    this.#endLines();
    const text = `[${this.#skipped} lines are left out here: the log reached its limit]`;
    const timeMs = this.#unwritten[0]?.timeMs ?? 0;
    if (this.#skipped > 0) this.#unwritten.unshift({ timeMs, origin: 'moss', text });
    this.#write();
  }

  #write(): void {
    const bytes = Buffer.from(this.#unwritten.map(stamped).join(''));
    if (bytes.length > 0) appendFileSync(this.#path, bytes);
    this.#bytes += bytes.length;
    this.#unwritten = [];
  }

  #endLines(): void {
    for (const { origin, timeMs, open } of this.#streams.values()) this.#take(origin, timeMs, open);
    this.#streams.clear();
  }

  #take(origin: Origin, timeMs: number, printed: string): void {
    if (printed === '') return;
    const text = harmless(maskSecrets(printed).slice(0, LONGEST_LINE));
    const line = { timeMs, origin, text };
    const tail = this.#tails.get(origin) ?? [];
    this.#tails.set(origin, tail.push(line) > 2 * TAIL_LINES ? tail.slice(-TAIL_LINES) : tail);
    this.#unwritten.push(line);
  }
}
