import type { Command } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import { harmless } from '../../../shared/text.ts';
import { addMemory } from '../../app/extensions/memory.ts';
import { readPrompt } from '../chat/headless-input.ts';
import { print, printJson } from '../print.ts';

const EXAMPLES = `
Examples:
  moss remember "The camera on rdk-01 is /dev/video8"
  moss remember --user "Answer in Chinese"
  moss remember < notes.md`;

export function define(command: Command): void {
  command
    .description('Keep a note for later conversations. moss remembers nothing unless you ask.')
    .argument('[text...]', 'without it, stdin')
    .option('--user', 'for every workspace, not only this one')
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (words: string[], { user, json }: { user?: boolean; json?: boolean }) => {
      const scope = user ? 'user' : 'workspace';
      const text = words.length > 0 ? words.join(' ') : await readPrompt([], false);
      const memory = await addMemory(currentWorkspace(), text ?? '', scope);
      if (json) return printJson({ version: 1, ...memory });
      print(harmless(`Remembered as ${memory.id}, for ${user ? 'every' : 'this'} workspace.`));
    });
}
