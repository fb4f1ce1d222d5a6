import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import type { Action } from '../../../policy/policy.ts';
import { addRule, ACTIONS } from '../../../app/permissions/rules.ts';
import { oneOf } from '../../../app/commands/flags.ts';
import { print } from '../../print.ts';

const HELP = `
Examples:
  moss permissions add allow 'exec(npm run *)'
  moss permissions add deny 'read_file(./.env)'
  moss permissions add allow 'device_exec@rdk-01(gpioset *)'`;

export function define(command: Command): void {
  command
    .description('Add a rule to your config.json, for every workspace.')
    .argument('<action>', ACTIONS.join(', '), oneOf(ACTIONS))
    .argument('<rule>')
    .addHelpText('after', HELP)
    .action(async (action: Action, rule: string) => {
      const path = await addRule(action, rule);
      print(harmless(`Added the ${action} rule ${rule.trim()} to ${path}`));
    });
}
