// A board's job, as text for the model.
import { StringDecoder } from 'node:string_decoder';
import type { ToolResult } from '../../conversation/tool.ts';
import { JobLog, type LogLine } from '../../device/jobs/log.ts';
import type { JobEnd, JobEvent } from '../../device/jobs/jobs.ts';
import { withNotes } from '../shell/session.ts';
import { BoundedOutput } from '../../workspace/shell/output.ts';

export function describeEnd(end: JobEnd | undefined): string {
  if (!end) return 'running';
  return end.kind === 'EXITED' ? `exit ${end.exitCode}` : end.reason;
}

export const isFine = (end: JobEnd | undefined): boolean =>
  !end || end.kind === 'STOPPED' || (end.kind === 'EXITED' && end.exitCode === 0);

/** Hands on a job's output as it was printed, unfinished lines too. */
export function passOutput(onOutput: ((text: string) => void) | undefined): (events: JobEvent[]) => void {
  const [out, error] = [new StringDecoder(), new StringDecoder()];
  return (events) => {
    for (const event of events)
      if (event.type === 'output') onOutput?.((event.isStderr ? error : out).write(event.data));
  };
}

export class JobOutput {
  readonly #log = new JobLog();
  readonly #text = new BoundedOutput();
  readonly #show: (events: JobEvent[]) => void;

  constructor(onOutput?: (text: string) => void) {
    this.#show = passOutput(onOutput);
  }

  /** Returns the lines that these events complete. */
  add(events: JobEvent[]): string {
    this.#show(events);
    return this.#keep(events.flatMap((event) => this.#log.add(event)));
  }

  /** `end` is undefined while the job runs. */
  result(label: string, end: JobEnd | undefined): ToolResult {
    this.#keep(this.#log.end());
    const summary = `${label}: ${describeEnd(end)}`;
    const survivors = end?.survivors.length ? [`Still running: ${end.survivors.join(', ')}`] : [];
    return { text: withNotes(this.#text.text, summary, ...survivors), summary, isError: !isFine(end) };
  }

  #keep(lines: LogLine[]): string {
    const text = lines
      .map((line) => (line.origin === 'moss' ? `[${line.text}]\n` : `${line.text}\n`))
      .join('');
    this.#text.add(text);
    return text;
  }
}
