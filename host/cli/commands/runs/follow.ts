import type { Command } from 'commander';
import { formatDuration, LONGEST_TIMER_MS } from '../../../../shared/duration.ts';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import type { Entry } from '../../../ledger/events.ts';
import type { StoredRun } from '../../../ledger/store.ts';
import { duration } from '../../../app/commands/flags.ts';
import { note, print, printJson, warn } from '../../print.ts';
import { formatRuns } from '../../runs/list.ts';
import { timelineLine } from '../../../view/timeline.ts';
import { followRuns } from '../../../app/runs/follow.ts';
import { linkOptions } from '../../boards/link.ts';

async function follow(
  reference: string | undefined,
  flags: { timeout?: number; json?: boolean },
): Promise<void> {
  const { timeout = LONGEST_TIMER_MS } = flags;
  const workspace = currentWorkspace();
  const signal = AbortSignal.timeout(Math.min(Math.ceil(timeout), LONGEST_TIMER_MS));
  const onEntry = (entry: Entry, { id, record }: StoredRun, isOnlyRun: boolean): void => {
    const line = timelineLine(entry, record);
    if (line !== undefined) note(isOnlyRun ? line : `${id.slice(-6)} ${line}`);
  };
  const context = {
    signal,
    prompt: linkOptions(signal).prompt,
    warn,
    onEntry,
  };
  const { runs, gaveUp } = await followRuns({ workspace, id: reference }, context);
  if (gaveUp) {
    note(`Still running after ${formatDuration(timeout)}.`, 'yellow');
    process.exitCode = Exit.failed;
  }
  if (flags.json) printJson({ version: 1, runs });
  else if (runs.length > 0) print(formatRuns(runs));
  else note('No run is running.');
}

export function define(command: Command): void {
  command
    .description(
      'Watch runs until they end, and collect detached checks. Exits 0 then, whatever their verdicts, and 1 on its time-out.',
    )
    .argument('[id]', 'default: all that are running')
    .option('--timeout <time>', 'give up after this long', duration)
    .option('--json', 'print their records at the end')
    .action(follow);
}
