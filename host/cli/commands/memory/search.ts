import type { Command } from 'commander';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { findMemories } from '../../../app/extensions/memory.ts';
import { warn } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';
import { printMemories } from './list.ts';

export function define(command: Command): void {
  command
    .description('Find memories, the best first, as the model would.')
    .argument('<words...>')
    .option('--limit <n>', 'the most to show', wholeNumber(1), 10)
    .option('--json', 'print JSON')
    .action(async (words: string[], { limit, json }: { limit: number; json?: boolean }) => {
      const found = await findMemories(await openSettings(), words.join(' '), { warn });
      printMemories(found.slice(0, limit), 'No memory fits.', json);
    });
}
