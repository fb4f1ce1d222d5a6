import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { plural } from '../../../../shared/text.ts';
import { examinePlugin, type Examined, partsOf } from '../../../app/extensions/plugins.ts';
import { formatTable } from '../../../view/table.ts';
import { print, warn } from '../../print.ts';

export function printPlugin(examined: Examined): void {
  print(formatTable([], partsOf(examined)));
  for (const problem of examined.problems) warn(problem);
}

export function define(command: Command): void {
  command
    .description('Show what a plugin holds, and run none of it. Exits 2 if any part is not valid.')
    .argument('[folder]', 'holds plugin.json or .claude-plugin/plugin.json', '.')
    .action(async (folder: string) => {
      const examined = await examinePlugin(folder);
      const { length } = examined.problems;
      printPlugin(examined);
      print(length === 0 ? 'It is valid.' : `${plural(length, 'part')} would be skipped.`);
      if (length > 0) process.exitCode = Exit.usage;
    });
}
