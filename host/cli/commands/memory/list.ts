import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { type ScopedMemory, listMemories } from '../../../app/extensions/memory.ts';
import { oneLine } from '../../../view/line.ts';
import { formatTable } from '../../../view/table.ts';
import { note, print, printJson, warn } from '../../print.ts';

export function printMemories(memories: ScopedMemory[], none: string, json = false): void {
  if (json) return printJson({ version: 1, memories });
  if (memories.length === 0) return note(none);
  print(
    formatTable(
      ['ID', 'FOR', 'TEXT'],
      memories.map(({ id, scope, text }) => [id, scope, oneLine(text, 100)]),
    ),
  );
}

export function define(command: Command): void {
  command
    .description("List the workspace's memories, and yours.")
    .option('--json', 'print JSON, with each text in full')
    .action(async ({ json }: { json?: boolean }) => {
      printMemories(
        await listMemories(currentWorkspace(), { warn }),
        'There are no memories. Add one: moss remember "TEXT"',
        json,
      );
    });
}
