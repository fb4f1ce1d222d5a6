import type { Command } from 'commander';
import { maskSecrets } from '../../../../shared/secrets.ts';
import { harmless } from '../../../../shared/text.ts';
import type { Board } from '../../../device/link/board.ts';
import { JobLog, type LogLine } from '../../../device/jobs/log.ts';
import { findJob, readJob, watchJob, type JobEvent } from '../../../device/jobs/jobs.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { linkNotes, survivorsOf, withBoard, write } from '../../jobs.ts';
import { note } from '../../print.ts';

interface Flags {
  follow?: boolean;
  tail?: number;
  timestamps?: boolean;
}

function format({ timeMs, origin, text }: LogLine, { timestamps }: Flags): string {
  const time = timestamps ? `${(timeMs / 1000).toFixed(3).padStart(9)}  ` : '';
  return `${time}${origin === 'workload' ? '' : `[${origin}] `}${maskSecrets(harmless(text))}\n`;
}

async function showLog(board: Board, id: string, flags: Flags, interrupt: AbortSignal): Promise<void> {
  const unread = new AbortController();
  const log = new JobLog();
  const options = { signal: AbortSignal.any([interrupt, unread.signal]), onLink: linkNotes(board) };
  let after = 0;
  let last: LogLine[] = [];

  async function show(lines: LogLine[]): Promise<void> {
    if (!(await write(process.stdout, lines.map((line) => format(line, flags)).join('')))) unread.abort();
  }
  async function keepLast(lines: LogLine[]): Promise<void> {
    last = [...last, ...lines].slice(Math.max(0, last.length + lines.length - (flags.tail ?? 0)));
  }
  const feeding = (use: typeof show) => (events: JobEvent[]) => {
    after = events.at(-1)?.sequence ?? after;
    return use(events.flatMap((event) => log.add(event)));
  };

  try {
    const usePast = flags.tail === undefined ? show : keepLast;
    let end = await readJob(board, id, { ...options, onEvents: feeding(usePast) });
    if (end || !flags.follow) await usePast(log.end());
    await show(last);
    if (!end && flags.follow) {
      end = await watchJob(board, id, { ...options, after, onEvents: feeding(show) });
      await show(log.end());
    }
    note(end ? `${end.reason} ${survivorsOf(end) ?? ''}`.trim() : 'The job is still running.', 'dim');
  } catch (error) {
    if (!unread.signal.aborted) throw error;
  }
}

export function define(command: Command): void {
  command
    .description('Show what a job has printed.')
    .argument('<id>', 'the device, or local')
    .argument('[job]', "the job's id, or the start of it", 'latest')
    .option('-f, --follow', 'go on until the job ends; Ctrl+C leaves it running')
    .option('--tail <lines>', 'only this many of the lines so far', wholeNumber(0))
    .option('-t, --timestamps', "show each line's time in seconds, on the board's clock")
    .action((id: string, name: string, flags: Flags) =>
      withBoard(id, async (board, signal) => {
        await showLog(board, (await findJob(board, name, { signal })).id, flags, signal);
      }),
    );
}
