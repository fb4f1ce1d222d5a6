import type { Command } from 'commander';
import { allMemories, printMemories } from '../../memory.ts';

export function define(command: Command): void {
  command
    .description("List the workspace's memories, and yours.")
    .option('--json', 'print JSON, with each text in full')
    .action(async ({ json }: { json?: boolean }) => {
      printMemories(await allMemories(), 'There are no memories. Add one: moss remember "TEXT"', json);
    });
}
