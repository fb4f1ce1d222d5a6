import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { addScopeFlags } from '../../../app/commands/review.ts';
import { dismiss } from '../../../app/review.ts';
import type { DiffScope } from '../../../review/diff.ts';
import { print } from '../../print.ts';

export function define(command: Command): void {
  addScopeFlags(
    command.description('Dismiss a finding that is wrong. The review keeps it, with your reason.'),
  )
    .argument('<number>', 'as "moss review check" lists it')
    .requiredOption('--reason <text>', 'why it is wrong')
    .action(async (number: string, flags: DiffScope & { reason: string }) => {
      const left = await dismiss(currentWorkspace(), flags, number, flags.reason);
      print(harmless(`Dismissed finding ${number}. The review now has ${left}.`));
    });
}
