// A job's events as a log that a person reads: whole lines, each with its time and where it came from.
import { StringDecoder } from 'node:string_decoder';
import type { JobEvent, Origin } from './events.ts';

/** A longer line is given in pieces. */
const LONGEST_LINE = 64 * 1024;

export interface LogLine {
  timeMs: number;
  /** `moss` for what the agent itself has to say. */
  origin: Origin | 'moss';
  /** Of the process or probe, where there are several. */
  name?: string;
  /** As it was printed: pass it through `harmless` before showing it. */
  text: string;
}

interface Stream extends LogLine {
  decoder: StringDecoder;
  endedInReturn: boolean;
}

function remarkOn(event: JobEvent): string | undefined {
  switch (event.type) {
    case 'trimmed':
      return `${event.bytes.toLocaleString('en')} bytes of output were trimmed here.`;
    case 'probe_exited':
      return `The probe${event.name && ` ${event.name}`} exited with status ${event.exitCode}.`;
    case 'captured':
      return `Captured ${event.name}.`;
    case 'note':
      return event.text;
    default:
      return undefined;
  }
}

export class JobLog {
  readonly #streams = new Map<string, Stream>();

  /** The lines that this event completes. */
  add(event: JobEvent): LogLine[] {
    if (event.type === 'output') return this.#addOutput(event);
    const text = remarkOn(event);
    if (text === undefined) return [];
    return [...(event.type === 'trimmed' ? this.end() : []), { timeMs: event.timeMs, origin: 'moss', text }];
  }

  /** The lines that were never finished. */
  end(): LogLine[] {
    const rest = [...this.#streams.values()].filter(({ text }) => text !== '');
    this.#streams.clear();
    return rest.map(({ timeMs, origin, name, text }) => ({ timeMs, origin, ...(name && { name }), text }));
  }

  #addOutput({ origin, name, isStderr, data, timeMs }: JobEvent & { type: 'output' }): LogLine[] {
    const key = `${origin} ${name} ${isStderr}`;
    const stream = this.#streams.get(key) ?? {
      origin,
      name,
      timeMs,
      text: '',
      decoder: new StringDecoder(),
      endedInReturn: false,
    };
    this.#streams.set(key, stream);
    const decoded = stream.decoder.write(data);
    const fresh = stream.endedInReturn ? decoded.replace(/^\n/, '') : decoded;
    const lines = (stream.text + fresh).split(/\r\n?|\n/);
    const rest = lines.pop() ?? '';
    if (rest.length > LONGEST_LINE) lines.push(rest);
    Object.assign(stream, {
      timeMs,
      text: rest.length > LONGEST_LINE ? '' : rest,
      endedInReturn: decoded.endsWith('\r'),
    });
    return lines.map((text) => ({ timeMs, origin, ...(name && { name }), text }));
  }
}
