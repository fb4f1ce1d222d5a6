import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';
import type { PermissionOptions } from '../../../app/agent/policy.ts';
import { addPermissionFlags } from '../../../app/commands/agent-flags.ts';
import { testPermission } from '../../../app/permissions/test.ts';
import { print, printJson } from '../../print.ts';
import { paint } from '../../../view/colour.ts';
import { openSettings } from '../../settings/open.ts';

const OUTCOMES = {
  allow: { style: 'green', exitCode: Exit.ok },
  ask: { style: 'yellow', exitCode: Exit.unproven },
  deny: { style: 'red', exitCode: Exit.failed },
} as const;

const HELP = `
Nothing is run, and no board is contacted. The exit code is 0 for allow, 1 for deny and 9 for ask.

Examples:
  moss permissions test 'npm test && git push'
  moss permissions test 'read_file(./.env)'
  moss permissions test --device rdk-01 'sudo reboot'
  moss permissions test --permission-mode manual write_file src/main.c`;

export function define(command: Command): void {
  addPermissionFlags(command)
    .description('Say whether a command or a tool call would be allowed, asked about or denied, and why.')
    .argument('<call...>', 'a shell command, or a tool and its argument')
    .option('--device <id>', 'judge it as on this board')
    .option('--json', 'print the decision as JSON')
    .addHelpText('after', HELP)
    .showHelpAfterError('Put quotes around a command that has options of its own. Add --help for usage.')
    .action(async (words: string[], flags: PermissionOptions & { device?: string; json?: boolean }) => {
      const {
        tool,
        action,
        reason,
        always,
        hazard = null,
      } = await testPermission(await openSettings(), { ...flags, words });
      process.exitCode = OUTCOMES[action].exitCode;
      if (flags.json) return printJson({ version: 1, tool, action, reason, always, hazard });
      print(`${paint(OUTCOMES[action].style, action)}: ${harmless(reason)}`);
      if (always.length > 0) print(harmless(`"Always" would add: ${always.join(', ')}`));
    });
}
