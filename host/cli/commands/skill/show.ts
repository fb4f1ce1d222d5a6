import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { didYouMean } from '../../../../shared/spelling.ts';
import { harmless } from '../../../../shared/text.ts';
import { expand } from '../../../extensions/commands.ts';
import { loadExtensions } from '../../../extensions/load.ts';
import { findNamed } from '../../../extensions/plugin.ts';
import { note, print } from '../../print.ts';
import { openSettings } from '../../settings.ts';

export function define(command: Command): void {
  command
    .description('Print a skill or a command as the model would get it.')
    .argument('<name>')
    .argument('[arguments]', 'what would be typed after it, in quotes')
    .action(async (name: string, typed?: string) => {
      const { commands, skills, problems } = await loadExtensions(await openSettings());
      for (const problem of problems) note(problem, 'yellow');
      const all = [...commands, ...skills];
      const found = findNamed(all, name.replace(/^\//, ''));
      if (found) return print(harmless(expand(found, typed)));
      const guess = didYouMean(
        name,
        all.map((item) => item.name),
      );
      throw new MossError(Exit.usage, `There is no skill or command "${name}".${guess}`, {
        next: 'moss skill list',
      });
    });
}
