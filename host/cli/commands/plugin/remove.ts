import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { removePlugin, pluginsFolder } from '../../../app/extensions/plugins.ts';
import { shortPath } from '../../../view/path.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Delete an installed plugin.')
    .argument('<name>')
    .option('--workspace', 'from .moss/plugins/')
    .action((name: string, flags: { workspace?: boolean }) => {
      print(
        harmless(
          `Removed ${shortPath(removePlugin(name, pluginsFolder(flags.workspace ? currentWorkspace() : undefined)))}.`,
        ),
      );
    });
}
