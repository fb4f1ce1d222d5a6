import type { Command } from 'commander';
import { readUserConfig } from '../../../config/settings.ts';
import { ACTIONS } from '../../../policy/policy.ts';
import { policyFor } from '../../../app/agent/policy.ts';
import { hasSandbox } from '../../../tools/shell/sandbox.ts';
import { print, printJson } from '../../print.ts';
import { openSettings } from '../../settings.ts';
import { formatTable } from '../../../view/table.ts';

export function define(command: Command): void {
  command
    .description('Show the mode and the rules in force here, in the order that they count.')
    .option('--json', 'print them as JSON')
    .action(async (flags: { json?: boolean }) => {
      const settings = await openSettings();
      const { mode } = policyFor(settings);
      const own = readUserConfig().permissions ?? {};
      const rules = ACTIONS.flatMap((action) =>
        settings.permissions[action].map((rule) => ({
          action,
          rule,
          source: own[action]?.includes(rule) ? 'user' : 'workspace',
        })),
      );
      const sandbox = hasSandbox();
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
