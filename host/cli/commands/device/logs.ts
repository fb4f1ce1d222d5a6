import type { Command } from 'commander';
import { maskSecrets } from '../../../../shared/secrets.ts';
import { harmless } from '../../../../shared/text.ts';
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

async function showLog(device: string, job: string, flags: Flags): Promise<void> {
  const context = deviceContext();
  const unread = new AbortController();
  const signal = AbortSignal.any([context.signal, unread.signal]);
  async function onLines(lines: LogLine[]): Promise<void> {
    if (!(await write(process.stdout, lines.map((line) => format(line, flags)).join('')))) unread.abort();
  }
  try {
    const end = await readJobLog({ ...flags, device, job }, { ...context, signal, onLines });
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
    .action(showLog);
}
