import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { listSessions } from '../../../app/sessions/store.ts';
import { printSessions, reportUnreadable } from '../../chat/session-list.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';

export function define(command: Command): void {
  command
    .description("List this workspace's conversations, the last used first.")
    .option('--limit <n>', 'show no more than this many', wholeNumber(1))
    .option('--json', 'print JSON')
    .action(({ limit, json }: { limit?: number; json?: boolean }) => {
      const sessions = listSessions(currentWorkspace(), reportUnreadable).slice(0, limit);
      printSessions(sessions, json, 'No conversations here yet. Start one with: moss "your question"');
    });
}
