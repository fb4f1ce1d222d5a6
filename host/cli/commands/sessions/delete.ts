import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { plural } from '../../../../shared/text.ts';
import { deleteSession, findSession } from '../../../app/sessions/store.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Delete a conversation and its checkpoints. The workspace stays as it is.')
    .argument('<id>')
    .action((reference: string) => {
      const workspace = currentWorkspace();
      const session = findSession(workspace, reference);
      const { lanes } = deleteSession(workspace, session);
      const rest = lanes > 0 ? ` What its ${plural(lanes, 'lane')} said and did is still in .moss.` : '';
      print(`Deleted ${session.id}.${rest}`);
    });
}
