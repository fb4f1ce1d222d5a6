import { type Command, Option } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import { plural } from '../../../shared/text.ts';
import { applyImport, type ImportItem, type ImportPlan, planImport } from '../../app/extensions/import.ts';
import { oneOf } from '../../app/commands/flags.ts';
import { shortPath } from '../../view/path.ts';
import { note, print, printJson } from '../print.ts';
import { formatTable } from '../../view/table.ts';

const EXAMPLES = `
Examples:
  moss import --from claude-code           show what would be copied
  moss import --from claude-code --apply   copy it`;

function actionOn({ exists }: ImportItem, apply: boolean): string {
  return exists ? 'exists' : apply ? 'copied' : 'copy';
}

function printPlan({ items, leftOut }: ImportPlan, apply: boolean): void {
  const rows = items.map((item) => [
    actionOn(item, apply),
    item.kind,
    shortPath(item.from),
    shortPath(item.to),
  ]);
  if (rows.length > 0) print(`${formatTable(['ACTION', 'KIND', 'FROM', 'TO'], rows)}\n`);
  const others = leftOut.map(({ what, file, advice }) => [what, shortPath(file), advice]);
  if (others.length > 0) print(`${formatTable(['NOT IMPORTED', 'IN', 'IF YOU WANT THEM'], others)}\n`);
  const count = items.filter(({ exists }) => !exists).length;
  if (count === 0) print('There is nothing to copy.');
  else if (apply) print(`Copied ${plural(count, 'item')}.`);
  else print('Nothing was changed.\nNext: moss import --from claude-code --apply');
}

export function define(command: Command): void {
  command
    .description(
      "Copy another agent's instructions, skills, commands, rules and agents. It overwrites nothing.",
    )
    .addOption(
      new Option('--from <agent>', 'claude-code').argParser(oneOf(['claude-code'])).makeOptionMandatory(),
    )
    .option('--apply', 'copy; without it, only show')
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(({ apply = false, json }: { apply?: boolean; json?: boolean }) => {
      const plan = planImport(currentWorkspace());
      for (const problem of plan.problems) note(problem, 'yellow');
      if (apply) applyImport(plan);
      if (!json) return printPlan(plan, apply);
      const items = plan.items.map((item) => ({
        action: actionOn(item, apply),
        kind: item.kind,
        from: item.from,
        to: item.to,
      }));
      printJson({ version: 1, applied: apply, ...plan, items });
    });
}
