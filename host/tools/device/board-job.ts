// A job that the model left running on a board, for the user. The board is asked only when somebody looks.
import { LastLines } from '../../../shared/last-lines.ts';
import type { BackgroundJob } from '../../conversation/tool.ts';
import { listJobs, readJob, stopJob, type JobEnd } from '../../device/jobs/jobs.ts';
import type { Board } from '../../device/link/board.ts';
import { describeEnd, isFine, passOutput } from './output.ts';

export class BoardJob implements BackgroundJob {
  readonly id: string;
  readonly command: string;
  readonly device: string;
  readonly startedAt = Date.now();
  end: BackgroundJob['end'];
  readonly #board: Board;

  constructor(board: Board, id: string, command: string) {
    [this.#board, this.device, this.id, this.command] = [board, board.id, id, command];
  }

  async refresh(signal: AbortSignal): Promise<void> {
    const job = (await listJobs(this.#board, { signal })).find(({ id }) => id === this.id);
    if (job) this.#note(job.end);
    else this.end ??= { text: 'no longer known to the board', isError: true };
  }

  async lastLines(most: number, signal: AbortSignal): Promise<string[]> {
    const printed = new LastLines();
    const onEvents = passOutput((text) => printed.add(text));
    this.#note(await readJob(this.#board, this.id, { onEvents, signal }));
    return printed.take(most);
  }

  async stop(): Promise<void> {
    this.#note((await stopJob(this.#board, this.id)).end);
  }

  #note(end: JobEnd | null | undefined): void {
    if (end)
      this.end = { text: end.kind === 'STOPPED' ? 'stopped' : describeEnd(end), isError: !isFine(end) };
  }
}
