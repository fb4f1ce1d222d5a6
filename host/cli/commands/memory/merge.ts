import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless, shellWord } from '../../../../shared/text.ts';
import { alikeMemories, joinMemories } from '../../../app/extensions/memory.ts';
import type { Memory } from '../../../extensions/memory/store.ts';
import { oneLine } from '../../../view/line.ts';
import { note, print, warn } from '../../print.ts';

const EXAMPLES = `
Examples:
  moss memory merge                                    only show which are alike
  moss memory merge 1f3a9c20 77be04d1                  join their texts
  moss memory merge 1f3a9c20 77be04d1 --text "…"       replace them with yours`;

function suggest(groups: Memory[][]): void {
  if (groups.length === 0) return note('No memories are alike.');
  for (const group of groups) {
    print(harmless(`moss memory merge ${group.map(({ id }) => shellWord(id)).join(' ')}`));
    for (const { text } of group) print(`  ${oneLine(text)}`);
  }
}

async function merge(ids: string[], { text }: { text?: string }): Promise<void> {
  const workspace = currentWorkspace();
  if (ids.length === 0 && text === undefined) return suggest(await alikeMemories(workspace, { warn }));
  const merged = await joinMemories(workspace, { ids, text }, { warn });
  print(harmless(`Merged into ${merged.id}:\n${merged.text}`));
}

export function define(command: Command): void {
  command
    .description('Join memories into one. With no ids, it only suggests which.')
    .argument('[id...]')
    .option('--text <text>', 'the text that replaces them')
    .addHelpText('after', EXAMPLES)
    .action(merge);
}
