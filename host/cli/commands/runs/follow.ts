import type { Command } from 'commander';
import { formatDuration, LONGEST_TIMER_MS } from '../../../../shared/duration.ts';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { detachmentOf } from '../../../ledger/detached.ts';
import type { Entry } from '../../../ledger/events.ts';
import { followRun } from '../../../ledger/follow.ts';
import { listRecords } from '../../../ledger/listing.ts';
import { findRun, loadRun, type StoredRun } from '../../../ledger/store.ts';
import { duration } from '../../../app/commands/flags.ts';
import { note, print, printJson } from '../../print.ts';
import { formatRuns } from '../../run-list.ts';
import { timelineLine } from '../../../view/timeline.ts';

/** No process will end a detached check, so whoever follows it fetches its verdict. */
async function collect(workspace: string, id: string, signal: AbortSignal): Promise<void> {
  if (!detachmentOf(loadRun(workspace, id).entries)) return;
  const [{ collectDetached }, { linkOptions }, { runVerdictHooks }] = await Promise.all([
    import('../../../check/detached.ts'),
    import('../../link.ts'),
    import('../../../app/verdict-hooks.ts'),
  ]);
  const record = await collectDetached(workspace, id, { signal, prompt: linkOptions(signal).prompt });
  if (record) await runVerdictHooks(workspace, record, (text) => note(text, 'yellow'));
}

async function follow(
  reference: string | undefined,
  flags: { timeout?: number; json?: boolean },
): Promise<void> {
  const { timeout = LONGEST_TIMER_MS } = flags;
  const workspace = currentWorkspace();
  const ids =
    reference === undefined
      ? listRecords(workspace, { status: ['running'] }).map(({ runId }) => runId)
      : [findRun(workspace, reference).id];
  const signal = AbortSignal.timeout(Math.min(Math.ceil(timeout), LONGEST_TIMER_MS));
  const onEntry = (entry: Entry, { id, record }: StoredRun): void => {
    const line = timelineLine(entry, record);
    if (line !== undefined) note(ids.length > 1 ? `${id.slice(-6)} ${line}` : line);
  };
  try {
    await Promise.all(
      ids.flatMap((id) => [followRun(workspace, id, { signal, onEntry }), collect(workspace, id, signal)]),
    );
  } catch (error) {
    if (!signal.aborted) throw error;
    note(`Still running after ${formatDuration(timeout)}.`, 'yellow');
    process.exitCode = Exit.failed;
  }
  const runs = ids.map((id) => loadRun(workspace, id).record);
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
