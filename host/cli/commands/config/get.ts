import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';
import { showSetting } from '../../../app/settings/edit.ts';
import { note, print } from '../../print.ts';

function get(key: string): void {
  const value = showSetting(key);
  if (value === undefined) {
    note(`${key} is not set in config.json. \`moss config\` shows what is in force.`);
    process.exitCode = Exit.failed;
  } else {
    print(harmless(value));
  }
}

export function define(command: Command): void {
  command
    .description('Print one value of your config.json, but never a key. Exits 1 if it is not set.')
    .argument('<setting>', 'such as model or permissions.deny')
    .action(get);
}
