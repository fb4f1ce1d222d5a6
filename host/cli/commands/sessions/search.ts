import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { searchSessions } from '../../../app/sessions/store.ts';
import { printSessions, reportUnreadable } from '../../chat/session-list.ts';

export function define(command: Command): void {
  command
    .description('Find the conversations that hold all of these words.')
    .argument('<words...>')
    .option('--json', 'print JSON')
    .action((words: string[], { json }: { json?: boolean }) => {
      const found = searchSessions(currentWorkspace(), words.join(' '), reportUnreadable);
      printSessions(found, json, 'No conversation holds that.');
    });
}
