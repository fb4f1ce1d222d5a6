import type { Command } from 'commander';
import { maskSecrets } from '../../../../shared/secrets.ts';
import { harmless } from '../../../../shared/text.ts';
import { withBoard } from '../../../app/device/board.ts';
import { readServiceLog, serviceOrJob, type ServiceLine } from '../../../app/device/service.ts';
import { readJobLog } from '../../../app/device/jobs.ts';
import type { LogLine } from '../../../device/jobs/log.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { survivorsOf } from '../../../view/jobs.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, write } from '../../print.ts';

interface Flags {
  follow?: boolean;
  tail?: number;
  timestamps?: boolean;
}

function format({ timeMs, origin, name = origin, text }: LogLine, { timestamps }: Flags): string {
  const time = timestamps ? `${(timeMs / 1000).toFixed(3).padStart(9)}  ` : '';
  return `${time}${name === 'workload' ? '' : `[${name}] `}${maskSecrets(harmless(text))}\n`;
}

const formatDated = ({ date, text }: ServiceLine, { timestamps }: Flags): string =>
  `${maskSecrets(harmless(timestamps ? `${date}  ${text}` : text))}\n`;

async function showLog(device: string, name: string, flags: Flags): Promise<void> {
  const context = deviceContext();
  const unread = new AbortController();
  const signal = AbortSignal.any([context.signal, unread.signal]);
  async function show(lines: string[]): Promise<void> {
    if (!(await write(process.stdout, lines.join('')))) unread.abort();
  }
  const onLines = (lines: LogLine[]): Promise<void> => show(lines.map((line) => format(line, flags)));
  try {
    await withBoard(device, context, async (board) => {
      const meant = await serviceOrJob(board, name, context);
      if ('service' in meant) {
        for await (const lines of readServiceLog(
          board,
          { ...flags, app: meant.service },
          { ...context, signal },
        ))
          await show(lines.map((line) => formatDated(line, flags)));
        return;
      }
      const end = await readJobLog({ ...flags, device: board, ...meant }, { ...context, signal, onLines });
      note(end ? `${end.reason} ${survivorsOf(end) ?? ''}`.trim() : 'The job is still running.', 'dim');
    });
  } catch (error) {
    if (!unread.signal.aborted) throw error;
  }
}

export function define(command: Command): void {
  command
    .description('Show what a job or a shipped service has printed.')
    .argument('<id>', 'the device, or local')
    .argument('[job]', "the job's id, the start of it, or an app's name", 'latest')
    .option('-f, --follow', 'go on until the job ends; Ctrl+C leaves it running')
    .option('--tail <lines>', 'only this many of the lines so far', wholeNumber(0))
    .option(
      '-t, --timestamps',
      "show each line's time on the board's clock: a job's in seconds, a service's as a date",
    )
    .action(showLog);
}
