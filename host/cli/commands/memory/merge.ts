import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { harmless, shellWord } from '../../../../shared/text.ts';
import { findAlike, mergeMemories } from '../../../extensions/memory/merge.ts';
import { oneLine } from '../../../view/line.ts';
import { allMemories, type Kept, memoriesNamed, memoryOf } from '../../memory.ts';
import { note, print } from '../../print.ts';

const EXAMPLES = `
Examples:
  moss memory merge                                    only show which are alike
  moss memory merge 1f3a9c20 77be04d1                  join their texts
  moss memory merge 1f3a9c20 77be04d1 --text "…"       replace them with yours`;

function suggest(all: Kept[]): void {
  const groups = ['workspace', 'user'].flatMap((scope) =>
    findAlike(all.filter((memory) => memory.scope === scope)),
  );
  if (groups.length === 0) return note('No memories are alike.');
  for (const group of groups) {
    print(harmless(`moss memory merge ${group.map(({ id }) => shellWord(id)).join(' ')}`));
    for (const { text } of group) print(`  ${oneLine(text)}`);
  }
}

async function merge(ids: string[], { text }: { text?: string }): Promise<void> {
  const all = await allMemories();
  if (ids.length === 0 && text === undefined) return suggest(all);
  const named = memoriesNamed(all, ids);
  const [first, second] = named;
  if (!first || !second || named.some(({ scope }) => scope !== first.scope)) {
    throw new MossError(Exit.usage, "Name two or more memories: all the workspace's, or all yours.", {
      next: 'moss memory list',
    });
  }
  const merged = await mergeMemories(memoryOf(first.scope), named, text);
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
