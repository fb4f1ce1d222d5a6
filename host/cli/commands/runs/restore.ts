import { type Command, Option } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { restoreAttempt, type RestoreInput } from '../../../app/runs/restore.ts';
import { formatRestored } from '../../../view/restored.ts';
import { note, print, printJson } from '../../print.ts';

type Flags = Pick<RestoreInput, 'attempt' | 'undo' | 'force'> & { json?: boolean };

async function restore(id: string | undefined, { json, ...flags }: Flags): Promise<void> {
  const { name, ...result } = await restoreAttempt({ workspace: currentWorkspace(), id, ...flags });
  const { runId, restored, left } = result;
  if (left.length > 0) process.exitCode = Exit.unproven;
  if (json) return printJson({ version: 1, ...result });
  if (restored.length + left.length === 0)
    return print(`Nothing to put back: the run has changed no file since.`);
  print(
    [`Put back ${name}${left.length > 0 ? ', but not all of it' : ''}.`, ...formatRestored(result)].join(
      '\n',
    ),
  );
  if (left.length > 0 && !flags.force) note('--force overwrites those too, and keeps a copy.', 'dim');
  if (restored.length > 0) note(`To take this back: moss runs restore ${runId} --undo`, 'dim');
}

export function define(command: Command): void {
  command
    .description("Give the workspace the files of one of a goal's attempts. Your own edits stay.")
    .argument('[id]', 'default: the latest goal')
    .option('--attempt <n>', 'counted from 1; 0 is the workspace as the goal found it', wholeNumber(0))
    .addOption(new Option('--undo', 'return to the files from before the last restore').conflicts('attempt'))
    .option('--force', 'also overwrite or delete files that may hold your own work')
    .option('--json', 'print JSON')
    .action(restore);
}
