// What a stage of deploy/ tells the host, picked out of whatever else the board's shell prints.

/** Far above any line that a stage prints. A longer one is the shell's chatter, and only its end is kept. */
const LONGEST_LINE = 16 * 1024;

export class Report {
  readonly #prefix: Buffer;
  readonly #facts = new Map<string, Buffer[]>();
  #line: Buffer = Buffer.alloc(0);

  constructor(marker: string) {
    this.#prefix = Buffer.from(`${marker} `);
  }

  static from(facts: Record<string, string[]>): Report {
    const report = new Report('');
    for (const [name, values] of Object.entries(facts))
      report.#facts.set(
        name,
        values.map((value) => Buffer.from(value, 'base64')),
      );
    return report;
  }

  /** What `from` takes. */
  toJSON(): Record<string, string[]> {
    return Object.fromEntries(
      [...this.#facts].map(([name, values]) => [name, values.map((value) => value.toString('base64'))]),
    );
  }

  /** Reads up to the line `ready`, if that is in the chunk, and then returns the bytes which follow it. */
  take(chunk: Buffer): Buffer | undefined {
    let rest = Buffer.concat([this.#line, chunk]);
    for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
      const name = this.#record(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
      if (name !== 'ready') continue;
      this.#line = Buffer.alloc(0);
      return rest;
    }
    this.#line = rest.subarray(-LONGEST_LINE);
    return undefined;
  }

  has(name: string): boolean {
    return this.#facts.has(name);
  }

  bytes(name: string): Buffer {
    return this.#facts.get(name)?.[0] ?? Buffer.alloc(0);
  }

  text(name: string): string {
    return this.bytes(name).toString();
  }

  all(name: string): string[] {
    return (this.#facts.get(name) ?? []).map(String);
  }

  #record(line: Buffer): string | undefined {
    const start = line.indexOf(this.#prefix);
    if (start < 0) return undefined;
    const fact = line.subarray(start + this.#prefix.length);
    const space = fact.includes(' ') ? fact.indexOf(' ') : fact.length;
    const name = fact.toString('latin1', 0, space);
    this.#facts.set(name, [...(this.#facts.get(name) ?? []), fact.subarray(space + 1)]);
    return name;
  }
}
