import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { forgetMemories } from '../../../app/extensions/memory.ts';
import { print, warn } from '../../print.ts';

export function define(command: Command): void {
  command
    .alias('forget')
    .description('Delete memories, and print what they said.')
    .argument('<id...>')
    .action(async (ids: string[]) => {
      for await (const { id, text } of forgetMemories(currentWorkspace(), ids, { warn })) {
        print(harmless(`Removed ${id}: ${text}`));
      }
    });
}
