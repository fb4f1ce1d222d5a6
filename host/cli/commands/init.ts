import type { Command } from 'commander';
import { MossError } from '../../../shared/error.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import { harmless, shellWord } from '../../../shared/text.ts';
import { connectionOf } from '../../config/connection.ts';
import { loadSettings } from '../../config/settings.ts';
import { initWorkspace } from '../../sdk/init.ts';
import { print, printJson } from '../print.ts';
import { formatTable } from '../../view/table.ts';

function nextCommand(workspace: string, test = 'COMMAND'): string {
  try {
    connectionOf(loadSettings(workspace).inputs);
    return `moss goal "what you want done" --accept ${shellWord(test)}`;
  } catch (error) {
    if (error instanceof MossError) return 'moss setup';
    throw error;
  }
}

function init(options: { json?: boolean }): void {
  const workspace = currentWorkspace();
  const { file, created, commands } = initWorkspace(workspace);
  const next = nextCommand(workspace, commands.test ?? commands.build);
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
