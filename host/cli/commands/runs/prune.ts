import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { plural } from '../../../../shared/text.ts';
import { pruneRuns, type PruneOptions } from '../../../app/runs/prune.ts';
import { duration, wholeNumber } from '../../../app/commands/flags.ts';
import { print, printJson } from '../../print.ts';
import { addKindFlags } from '../../runs/filter-flags.ts';
import { formatRuns } from '../../runs/list.ts';

function prune({ olderThan, json, ...options }: PruneOptions & { olderThan?: number; json?: boolean }): void {
  if (olderThan === undefined && options.keep === undefined) {
    throw new MossError(Exit.usage, 'Say which runs to delete.', {
      next: 'moss runs prune --older-than 30d, or --keep 100',
    });
  }
  const before = olderThan === undefined ? undefined : Date.now() - olderThan;
  const kept: string[] = [];
  const runs = pruneRuns(currentWorkspace(), {
    ...options,
    before,
    onKept: (folder) => kept.push(folder),
  });
  if (json) return printJson({ version: 1, dryRun: options.dryRun === true, runs, kept });
  if (options.dryRun && runs.length > 0) print(formatRuns(runs));
  print(`${options.dryRun ? 'Would delete' : 'Deleted'} ${plural(runs.length, 'run')}.`);
  for (const folder of kept) print(`Unmerged work and changed copies of sealed files are kept in ${folder}.`);
}

export function define(command: Command): void {
  addKindFlags(command)
    .description('Delete old runs with their evidence. Conversations and interrupted runs stay unless named.')
    .option('--older-than <time>', 'only runs that ended longer ago, such as 30d', duration)
    .option('--keep <n>', 'spare the newest N', wholeNumber(0))
    .option('--dry-run', 'only list them')
    .option('--json', 'print their records')
    .action(prune);
}
