import type { Command } from 'commander';
import { listPermissions } from '../../../app/permissions/rules.ts';
import { print, printJson } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';
import { formatTable } from '../../../view/table.ts';

export function define(command: Command): void {
  command
    .description('Show the mode and the rules in force here, in the order that they count.')
    .option('--json', 'print them as JSON')
    .action(async (flags: { json?: boolean }) => {
      const { mode, sandbox, rules } = listPermissions(await openSettings());
      if (flags.json) return printJson({ version: 1, mode, sandbox, rules });
      print(`Mode: ${mode}`);
      print(
        `Sandbox for --read-only and --workspace-write: ${sandbox ? 'available' : 'none, so they ask or refuse'}`,
      );
      const rows = rules.map(({ action, rule, source }) => [action, rule, source]);
      print(
        rows.length > 0
          ? `\n${formatTable(['Action', 'Rule', 'From'], rows)}`
          : 'No rules. Add one: moss permissions add deny "read_file(./.env)"',
      );
    });
}
