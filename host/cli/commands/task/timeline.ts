import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { describe } from '../../../view/events.ts';
import { print, printJson } from '../../print.ts';
import { timelineLine } from '../../../view/timeline.ts';
import { readRun } from '../../../app/runs/read.ts';

function timeline(reference: string | undefined, { json }: { json?: boolean }): void {
  const { id, entries, record } = readRun({
    workspace: currentWorkspace(),
    id: reference,
    tasksOnly: true,
  });
  if (!json) return print(entries.flatMap((entry) => timelineLine(entry, record) ?? []).join('\n'));
  const events = entries.map((entry) => ({ at: entry.at, type: entry.type, text: describe(entry).line }));
  return printJson({ version: 1, runId: id, events: events.filter(({ text }) => text !== undefined) });
}

export function define(command: Command): void {
  command
    .description("Show a task's phases, calls and judgements, one a line.")
    .argument('[id]', 'default: the latest')
    .option('--json', 'print them as JSON')
    .action(timeline);
}
