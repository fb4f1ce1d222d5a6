import type { Command } from 'commander';
import { embedderFor } from '../../../extensions/memory/embeddings.ts';
import { searchMemories } from '../../../extensions/memory/search.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { allMemories, printMemories } from '../../memory.ts';
import { note } from '../../print.ts';
import { openSettings } from '../../settings.ts';

export function define(command: Command): void {
  command
    .description('Find memories, the best first, as the model would.')
    .argument('<words...>')
    .option('--limit <n>', 'the most to show', wholeNumber(1), 10)
    .option('--json', 'print JSON')
    .action(async (words: string[], { limit, json }: { limit: number; json?: boolean }) => {
      const options = {
        embed: embedderFor(await openSettings()),
        warn: (text: string) => note(text, 'yellow'),
      };
      const found = await searchMemories(await allMemories(), words.join(' '), options);
      printMemories(found.slice(0, limit), 'No memory fits.', json);
    });
}
