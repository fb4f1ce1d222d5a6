import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { findSession, forkSession } from '../../../app/sessions/store.ts';
import { note, print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description("Copy a conversation to take it another way, and print the copy's id.")
    .argument('[id]', 'default: latest')
    .action((reference: string | undefined) => {
      const workspace = currentWorkspace();
      const id = forkSession(workspace, findSession(workspace, reference));
      print(id);
      note(`Next: moss --resume ${id} "your question"`, 'dim');
    });
}
