import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { allMemories, memoriesNamed, memoryOf } from '../../memory.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .alias('forget')
    .description('Delete memories, and print what they said.')
    .argument('<id...>')
    .action(async (ids: string[]) => {
      for (const { id, scope, text } of memoriesNamed(await allMemories(), ids)) {
        await memoryOf(scope).remove(id);
        print(harmless(`Removed ${id}: ${text}`));
      }
    });
}
