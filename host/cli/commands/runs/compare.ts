import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { percentage } from '../../../app/commands/flags.ts';
import { formatComparison } from '../../../report/compare-text.ts';
import { print, printJson } from '../../print.ts';
import { compareRuns } from '../../../app/runs/compare.ts';

export function define(command: Command): void {
  command
    .description("Show each metric's change between two measured runs.")
    .argument('[a]', 'the baseline run; default: the run of the same check before the latest')
    .argument('[b]', 'the run to compare with it; default: the latest of the same check')
    .option('--threshold <percent>', 'exit 1 if a figure worsened by more than this', percentage)
    .option('--json', 'print the comparison as JSON')
    .addHelpText('after', '\nExample:\n  moss runs compare 20260301-0915 --threshold 5%')
    .action(
      async (
        a: string | undefined,
        b: string | undefined,
        options: { threshold?: number; json?: boolean },
      ) => {
        const workspace = currentWorkspace();
        const comparison = await compareRuns({ workspace, a, b, threshold: options.threshold });
        if (options.json) printJson(comparison);
        else print(formatComparison(comparison));
        if (comparison.regressed) process.exitCode = Exit.failed;
      },
    );
}
