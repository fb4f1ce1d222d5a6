// output.log: what a job printed, a line at a time, each with the board's time and its origin.
import { appendFileSync } from 'node:fs';
import { LONGEST_LINE } from '../../../shared/parsers/parser.ts';
import { cutMasked } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import { JobLog, type LogLine } from '../../device/jobs/log.ts';
import type { JobEvent } from '../../device/jobs/jobs.ts';

/** Past this the file takes only the last lines, when it is closed. */
const LARGEST_BYTES = 32 * 2 ** 20;
const TAIL_LINES = 200;

function stamped({ timeMs, origin, name = origin, text }: LogLine): string {
  return `${(timeMs / 1000).toFixed(3).padStart(10)} ${name.padEnd(8)} ${text}\n`;
}

export class OutputLog {
  readonly #path: string;
  readonly #lines = new JobLog();
  /** Kept for each origin and name, so that a chatty workload does not push out the probe's last words. */
  readonly #tails = new Map<string, LogLine[]>();
  #unwritten: LogLine[] = [];
  #skipped = 0;
  #bytes = 0;

  constructor(path: string) {
    this.#path = path;
    appendFileSync(path, '');
  }

  add(event: JobEvent): void {
    if (event.type === 'started') {
      this.#take(this.#lines.end());
      // The build's lines are on another clock, and no longer explain anything.
      this.#tails.clear();
    }
    this.#take(this.#lines.add(event));
  }

  /** Without a name, of all that have this origin. */
  linesOf(origin: LogLine['origin'], name?: string): LogLine[] {
    return this.#latest((line) => line.origin === origin && (name === undefined || line.name === name));
  }

  get tail(): LogLine[] {
    return this.#latest(() => true);
  }

  flush(): void {
    if (this.#bytes > LARGEST_BYTES) {
      this.#skipped += Math.max(0, this.#unwritten.length - TAIL_LINES);
      this.#unwritten = this.#unwritten.slice(-TAIL_LINES);
    } else this.#write();
  }

  close(): void {
    this.#take(this.#lines.end());
    const text = `${this.#skipped} lines were trimmed here: the log reached its limit.`;
    const timeMs = this.#unwritten[0]?.timeMs ?? 0;
    if (this.#skipped > 0) this.#unwritten.unshift({ timeMs, origin: 'moss', text });
    this.#write();
  }

  #latest(isWanted: (first: LogLine) => boolean): LogLine[] {
    return [...this.#tails.values()]
      .flatMap((lines) => (lines[0] && isWanted(lines[0]) ? lines.slice(-TAIL_LINES) : []))
      .sort((a, b) => a.timeMs - b.timeMs)
      .slice(-TAIL_LINES);
  }

  #write(): void {
    const bytes = Buffer.from(this.#unwritten.map(stamped).join(''));
    if (bytes.length > 0) appendFileSync(this.#path, bytes);
    this.#bytes += bytes.length;
    this.#unwritten = [];
  }

  #take(lines: LogLine[]): void {
    for (const { text, ...said } of lines) {
      if (text === '') continue;
      const line = { ...said, text: cutMasked(harmless(text), LONGEST_LINE + 1) };
      const speaker = `${said.origin} ${said.name}`;
      const tail = this.#tails.get(speaker) ?? [];
      this.#tails.set(speaker, tail.push(line) > 2 * TAIL_LINES ? tail.slice(-TAIL_LINES) : tail);
      this.#unwritten.push(line);
    }
  }
}
