import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { setSetting, MODEL_SETTINGS, configPath } from '../../../app/settings/edit.ts';
import { print } from '../../print.ts';

const HELP = `
Settings:
  ${MODEL_SETTINGS.join(' ')}
  profile profiles.NAME.* fallback retry.{max,firstDelay,idleTimeout} pricing.models.MODEL
  permissions.{mode,allow,ask,deny} webSearch hooks memory.embeddingModel

Store a key with \`moss setup\`, which keeps it out of your shell's history.

Examples:
  moss config set thinking high
  moss config set permissions.deny '["read_file(./.env)"]'
  moss config set pricing.models.my-model '{"input": 0.5, "output": 2}'`;

export function define(command: Command): void {
  command
    .description('Change one value of your config.json.')
    .argument('<setting>')
    .argument('<value>', 'text, or JSON for a number, list or object')
    .addHelpText('after', HELP)
    .action(async (key: string, value: string) => {
      await setSetting(key, value);
      print(harmless(`Set ${key} in ${configPath()}`));
    });
}
