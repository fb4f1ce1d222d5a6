// A board's job, as text for the model.
import type { ToolResult } from '../../conversation/tool.ts';
import { JobLog, type LogLine } from '../../device/jobs/log.ts';
import type { JobEnd, JobEvent } from '../../device/jobs/jobs.ts';
import { withNotes } from '../shell/session.ts';
import { BoundedOutput } from '../../workspace/shell/output.ts';

function describeEnd(end: JobEnd | undefined): string {
  if (!end) return 'running';
  return end.kind === 'EXITED' ? `exit ${end.exitCode}` : end.reason;
}

export class JobOutput {
  readonly #log = new JobLog();
  readonly #text = new BoundedOutput();

  /** Returns the lines that these events complete. */
  add(events: JobEvent[]): string {
    return this.#keep(events.flatMap((event) => this.#log.add(event)));
  }

  /** `end` is undefined while the job runs. */
  result(label: string, end: JobEnd | undefined): ToolResult {
    this.#keep(this.#log.end());
    const summary = `${label}: ${describeEnd(end)}`;
    const survivors = end?.survivors.length ? [`Still running: ${end.survivors.join(', ')}`] : [];
    const isFine = !end || end.kind === 'STOPPED' || (end.kind === 'EXITED' && end.exitCode === 0);
    return { text: withNotes(this.#text.text, summary, ...survivors), summary, isError: !isFine };
  }

  #keep(lines: LogLine[]): string {
    const text = lines
      .map((line) => (line.origin === 'moss' ? `[${line.text}]\n` : `${line.text}\n`))
      .join('');
    this.#text.add(text);
    return text;
  }
}
