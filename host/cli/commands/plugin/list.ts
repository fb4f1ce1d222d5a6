import type { Command } from 'commander';
import { installedPlugins } from '../../../extensions/install.ts';
import { oneLine } from '../../../view/line.ts';
import { pluginsFolder } from '../../plugin.ts';
import { note, print, printJson } from '../../print.ts';
import { openSettings } from '../../settings.ts';
import { formatTable } from '../../../view/table.ts';

export function define(command: Command): void {
  command
    .description("List your plugins and the workspace's, and whether each is in force.")
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const inForce = new Set((await openSettings()).plugins.map(({ folder }) => folder));
      const plugins = (['user', 'workspace'] as const).flatMap((scope) =>
        installedPlugins(pluginsFolder({ workspace: scope === 'workspace' })).map(
          ({ name, folder, manifest }) => ({
            name,
            version: manifest?.version ?? null,
            description: manifest?.description ?? null,
            scope,
            state: !manifest ? 'invalid' : inForce.has(manifest.folder) ? 'on' : 'off',
            folder,
          }),
        ),
      );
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
