import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { removeRule } from '../../../app/permissions/rules.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Remove a rule from your config.json.')
    .argument('<rule>', 'as `moss permissions` shows it')
    .action(async (rule: string) => {
      const path = await removeRule(rule);
      print(harmless(`Removed ${rule.trim()} from ${path}`));
    });
}
