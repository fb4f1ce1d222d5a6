import type { Command } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import { harmless } from '../../../shared/text.ts';
import { initWorkspace } from '../../app/settings/init.ts';
import { print, printJson } from '../print.ts';
import { formatTable } from '../../view/table.ts';

function init(options: { json?: boolean }): void {
  const { file, created, commands, next } = initWorkspace(currentWorkspace());
  if (options.json) return printJson({ version: 1, file, created, commands, next });
  const found = Object.entries(commands).flatMap(([kind, command]) => (command ? [[kind, command]] : []));
  print(found.length > 0 ? formatTable([], found) : 'Found no test, build or lint command.');
  print(created ? `Wrote ${file}.` : `${file} is there already, and is left as it is.`);
  print(harmless(`Next: ${next}`));
}

export function define(command: Command): void {
  command
    .description(
      "Find this project's test, build and lint commands, and write a short AGENTS.md. It needs no model.",
    )
    .option('--json', 'print what was found as JSON')
    .action(init);
}
