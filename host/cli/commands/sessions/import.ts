import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { importSession, readConversation } from '../../../app/sessions/exchange.ts';
import { note, print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Add an exported conversation to this workspace, and print its new id.')
    .argument('<file>', 'from `moss sessions export`')
    .action((path: string) => {
      const id = importSession(currentWorkspace(), readConversation(path));
      print(id);
      note(`Next: moss --resume ${id} "your question"`, 'dim');
    });
}
