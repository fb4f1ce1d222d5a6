import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { removePlugin } from '../../../extensions/install.ts';
import { shortPath } from '../../extension-list.ts';
import { pluginsFolder } from '../../plugin.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Delete an installed plugin.')
    .argument('<name>')
    .option('--workspace', 'from .moss/plugins/')
    .action((name: string, flags: { workspace?: boolean }) => {
      print(harmless(`Removed ${shortPath(removePlugin(name, pluginsFolder(flags)))}.`));
    });
}
