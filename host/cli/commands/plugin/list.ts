import type { Command } from 'commander';
import { listPlugins } from '../../../app/extensions/plugins.ts';
import { oneLine } from '../../../view/line.ts';
import { note, print, printJson } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';
import { formatTable } from '../../../view/table.ts';

export function define(command: Command): void {
  command
    .description("List your plugins and the workspace's, and whether each is in force.")
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const plugins = listPlugins(await openSettings());
      if (json) return printJson({ version: 1, plugins });
      if (plugins.length === 0) return note('No plugin is installed. Add one: moss plugin install FOLDER');
      const rows = plugins.map(({ name, version, scope, state, description }) => [
        name,
        version ?? '',
        scope,
        state,
        oneLine(description ?? '', 70),
      ]);
      print(formatTable(['NAME', 'VERSION', 'FOR', 'STATE', 'WHAT IT IS'], rows));
    });
}
