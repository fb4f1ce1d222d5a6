import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { exportSession, toMarkdown } from '../../../app/sessions/exchange.ts';
import { findSession } from '../../../app/sessions/store.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Print a conversation, with its prompts numbered.')
    .argument('[id]', 'default: latest')
    .action((id: string | undefined) => {
      print(harmless(toMarkdown(exportSession(findSession(currentWorkspace(), id)))));
    });
}
