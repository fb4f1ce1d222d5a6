import type { Command } from 'commander';
import { harmless, shellWord } from '../../../../shared/text.ts';
import { stopDetached } from '../../../app/runs/live.ts';
import { note, print, printJson } from '../../print.ts';

async function stop(reference: string | undefined, flags: { all?: boolean; json?: boolean }): Promise<void> {
  const runs = await stopDetached({ id: reference, all: flags.all });
  if (flags.json) return printJson({ version: 1, runs });
  if (runs.length === 0) return note('No run is in the background.');
  for (const { runId, status, workspace, next } of runs) {
    print(
      `${runId} ${status === 'interrupted' ? 'is paused.' : `is not in the background: it is ${status}.`}`,
    );
    const there = workspace === process.cwd() ? '' : `cd ${shellWord(workspace)} && `;
    if (status === 'interrupted') print(harmless(`Next: ${there}${next}`));
  }
}

export function define(command: Command): void {
  command
    .description('Pause a background run, as Ctrl+C would. It can be resumed.')
    .argument('[id]', 'default: the only one')
    .option('--all', 'every background run')
    .option('--json', 'print their records')
    .action(stop);
}
