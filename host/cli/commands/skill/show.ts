import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { expandSkill } from '../../../app/extensions/list.ts';
import { print, warn } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';

export function define(command: Command): void {
  command
    .description('Print a skill or a command as the model would get it.')
    .argument('<name>')
    .argument('[arguments]', 'what would be typed after it, in quotes')
    .action(async (name: string, typed?: string) => {
      print(harmless(await expandSkill(await openSettings(), { name, typed }, { warn })));
    });
}
