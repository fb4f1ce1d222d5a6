import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';
import { getSetting } from '../../../config/edit.ts';
import { hideSecret } from '../../../config/grants.ts';
import { note, print } from '../../print.ts';

function get(key: string): void {
  const value = hideSecret(key, getSetting(key));
  if (value === undefined) {
    note(`${key} is not set in config.json. \`moss config\` shows what is in force.`);
    process.exitCode = Exit.failed;
  } else {
    print(typeof value === 'string' ? harmless(value) : JSON.stringify(value, hideSecret, 2));
  }
}

export function define(command: Command): void {
  command
    .description('Print one value of your config.json, but never a key. Exits 1 if it is not set.')
    .argument('<setting>', 'such as model or permissions.deny')
    .action(get);
}
