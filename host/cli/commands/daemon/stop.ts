import type { Command } from 'commander';
import { refuse } from '../../../../shared/error.ts';
import { harmless, shellWord } from '../../../../shared/text.ts';
import { listDetached, matchDetached, stopDetached, type Detached } from '../../../app/runs/live.ts';
import { note, print, printJson } from '../../print.ts';

function chosen(reference: string | undefined, all: boolean): Detached[] {
  if (reference === undefined) {
    const running = listDetached().filter(({ pid }) => pid !== null);
    if (all || running.length < 2) return running;
    refuse(`${running.length} runs are in the background.`, 'Name one from "moss daemon", or add --all.');
  }
  if (all) refuse('Name a run or give --all, not both.', 'moss daemon');
  const runs = matchDetached(reference);
  if (runs.length === 0) refuse(`No background run is called "${reference}".`, 'moss daemon');
  return runs.length === 1 ? runs : refuse(`"${reference}" fits ${runs.length} runs.`, 'moss daemon');
}

async function stop(reference: string | undefined, flags: { all?: boolean; json?: boolean }): Promise<void> {
  const runs = await Promise.all(
    chosen(reference, flags.all ?? false).map(async (run) => ({
      ...run,
      ...(await stopDetached(run)),
      pid: null,
    })),
  );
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
