import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { getSetting, unsetSetting, configPath } from '../../../app/settings/edit.ts';
import { print } from '../../print.ts';

async function unset(key: string): Promise<void> {
  const wasSet = getSetting(key) !== undefined;
  if (wasSet) await unsetSetting(key);
  print(harmless(wasSet ? `Removed ${key} from ${configPath()}` : `${key} was not set in ${configPath()}`));
}

export function define(command: Command): void {
  command
    .description('Remove one value from your config.json.')
    .argument('<setting>', 'such as thinking or profiles.work')
    .action(unset);
}
