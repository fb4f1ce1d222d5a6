import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { examinePlugin, installPlugin, pluginsFolder } from '../../../app/extensions/plugins.ts';
import { shortPath } from '../../../view/path.ts';
import { print } from '../../print.ts';
import { printPlugin } from './validate.ts';

const EXAMPLES = `
Examples:
  moss plugin validate ./ros-tools              see first what it would run
  moss plugin install ./ros-tools               for you, in every workspace
  moss plugin install ./ros-tools --workspace   for all who trust this checkout`;

export function define(command: Command): void {
  command
    .description("Copy a plugin's folder into moss. Its hooks and servers will run as you.")
    .argument('<folder>')
    .option('--workspace', 'into .moss/plugins/, where it waits for moss trust')
    .option('--force', 'replace a plugin of the same name')
    .addHelpText('after', EXAMPLES)
    .action(async (folder: string, flags: { workspace?: boolean; force?: boolean }) => {
      const examined = await examinePlugin(folder);
      const target = installPlugin(
        examined,
        pluginsFolder(flags.workspace ? currentWorkspace() : undefined),
        { replace: flags.force },
      );
      printPlugin(examined);
      print(harmless(`Installed in ${shortPath(target)}.`));
      if (flags.workspace) print('Next: moss trust');
    });
}
