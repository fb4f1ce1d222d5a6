import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { type Verification, verifyRun } from '../../../app/runs/verify.ts';
import { print, printJson } from '../../print.ts';
import { paint } from '../../../view/colour.ts';
import { formatVerdict } from '../../../view/verdict.ts';

function printText({
  runId,
  intact,
  verdict,
  hash,
  events,
  files,
  measurements,
  earlierRules,
  problems,
}: Verification): void {
  if (!intact) {
    print(
      `${paint(['bold', 'red'], 'NOT VERIFIED')}  ${runId === null ? 'The run' : `Run ${runId}`} is not a whole, unchanged record.`,
    );
    for (const problem of problems) print(`  ${harmless(problem)}`);
    return;
  }
  const stored = `${plural(events, 'event')} and ${plural(files, 'file')}`;
  print(`${paint(['bold', 'green'], 'VERIFIED')}  The ${stored} of run ${runId} match their hashes.`);
  for (const { folder, stored: then, today, reason } of earlierRules) {
    print(
      `${harmless(folder)} was judged ${formatVerdict(then)} by the rules of an earlier moss. Only the figures that passed were derived again. ` +
        `Today's rules give ${formatVerdict(today)}: ${harmless(reason)}`,
    );
  }
  const same = measurements - earlierRules.length;
  const judged = same > 0 ? `${plural(same, 'measurement')}, judged again, gave the same result. ` : '';
  print(
    `${judged}${verdict === null ? 'The run has no verdict.' : `The run's verdict is ${formatVerdict(verdict)}.`}`,
  );
  print(paint('dim', `Hash of the whole run: ${hash}`));
}

export function define(command: Command): void {
  command
    .description("Check a run's events and evidence against their hashes, and judge its samples again.")
    .argument('[id]', 'a run, or "latest"', 'latest')
    .option('--json', 'print the result as JSON')
    .addHelpText(
      'after',
      '\nExit status: 0 if the run is whole and unchanged, whatever its verdict; 1 if not.',
    )
    .action(async (id: string, { json }: { json?: boolean }) => {
      const verification = await verifyRun(currentWorkspace(), id);
      if (json) printJson(verification);
      else printText(verification);
      process.exitCode = verification.intact ? Exit.ok : Exit.failed;
    });
}
