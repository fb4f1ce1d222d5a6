import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { deleteSession, findSession } from '../../../conversation/sessions/store.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Delete a conversation and its checkpoints. The workspace stays as it is.')
    .argument('<id>')
    .action((reference: string) => {
      const workspace = realpathSync(process.cwd());
      const session = findSession(workspace, reference);
      deleteSession(workspace, session);
      print(`Deleted ${session.id}.`);
    });
}
