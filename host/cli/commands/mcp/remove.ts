import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { removeServer, SCOPES, type ServerScope } from '../../../app/extensions/mcp-edit.ts';
import { oneOf } from '../../../app/commands/flags.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Remove a server, and forget its login.')
    .alias('rm')
    .argument('<name>')
    .option('-s, --scope <scope>', 'user or workspace (default: the first that has it)', oneOf(SCOPES))
    .action(async (name: string, { scope }: { scope?: ServerScope }) => {
      const paths = await removeServer(currentWorkspace(), name, scope);
      print(harmless(`Removed ${name} from ${paths.join(' and ')}`));
    });
}
