import type { Command } from 'commander';
import { addScopeFlags } from '../../../app/commands/review.ts';
import { harmless } from '../../../../shared/text.ts';
import type { Scope } from '../../../review/diff.ts';
import { countFindings, dismissFinding } from '../../../review/record.ts';
import { print } from '../../print.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';

export function define(command: Command): void {
  addScopeFlags(
    command.description('Dismiss a finding that is wrong. The review keeps it, with your reason.'),
  )
    .argument('<number>', 'as "moss review check" lists it')
    .requiredOption('--reason <text>', 'why it is wrong')
    .action(async (number: string, flags: Scope & { reason: string }) => {
      const { findings } = await dismissFinding(currentWorkspace(), flags, number, flags.reason);
      print(harmless(`Dismissed finding ${number}. The review now has ${countFindings(findings)}.`));
    });
}
