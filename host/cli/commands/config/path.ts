import type { Command } from 'commander';
import { configPath } from '../../../app/settings/edit.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command.description('Print the path of your config.json.').action(() => print(configPath()));
}
