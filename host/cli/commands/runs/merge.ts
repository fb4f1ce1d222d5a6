import type { Command } from 'commander';
import { type ReportFlags, saveReports } from '../../../app/commands/check.ts';
import { mergeRuns } from '../../../app/runs/merge.ts';
import { checkFrontEnd } from '../../checks/front-end.ts';

const EXAMPLES = `
Examples:
  moss check camera.yaml --all --shard 1/3      on each of three machines, with 1/3, 2/3 and 3/3
  moss runs merge artifacts --junit results.xml

A shard that is missing, unfinished, changed, or of another build or check is never a PASS.
Where a shard ran twice, a FAIL in either run stands. Otherwise the newest finished run counts.

Exit status: 0 PASS, 1 FAIL, 9 INCONCLUSIVE, 10 a board was unreachable, 2 bad usage.`;

export function define(command: Command): void {
  command
    .description('Verify the shards of a check, and make one run of them, with one verdict.')
    .argument('<folder...>', "the shards' run folders, or folders that hold them")
    .option('--json', 'print the run record')
    .option('--html <file>', 'write a report with plots')
    .option('--junit <file>', 'write JUnit XML')
    .addHelpText('after', EXAMPLES)
    .action(async (folders: string[], flags: ReportFlags & { json?: boolean }) => {
      const front = checkFrontEnd(flags);
      const { workspace } = front;
      const record = await mergeRuns(
        { workspace, folders },
        {
          ...front.watch('check'),
          // The rounds are copied, not measured, so there is no progress to show.
          listener(event) {
            if (event.type === 'notice') front.note(event.text, 'dim');
          },
        },
      );
      await front.conclude(record);
      await saveReports(workspace, record.runId, flags);
    });
}
