// One run, for `moss runs show` and `moss task status`.
import { currentWorkspace } from '../../shared/paths.ts';
import { lastEntry } from '../ledger/events.ts';
import type { StoredRun } from '../ledger/store.ts';
import { formatTime } from '../report/facts.ts';
import { print, printJson } from './print.ts';
import { formatRun } from '../view/run.ts';
import { formatTable } from '../view/table.ts';
import { type RunQuery, readRun } from '../app/runs/read.ts';

function formatHead({ entries, record }: StoredRun): string {
  const set = lastEntry(entries, 'goal_set');
  const facts = {
    [record.kind]: record.goal,
    started: formatTime(record.startedAt),
    parent: record.parentId,
    model: record.model,
    accept: record.acceptanceCommand,
    expect: set?.criteria.join('; '),
    devices: (set ?? lastEntry(entries, 'round_started'))?.devices.join(', '),
    phase: record.verdict === null && lastEntry(entries, 'phase')?.phase,
  };
  return formatTable(
    [],
    Object.entries(facts).flatMap(([text, value]) => (value ? [[{ text, style: 'dim' }, value]] : [])),
  );
}

export function showRun(
  reference: string | undefined,
  { json }: { json?: boolean },
  filter?: Pick<RunQuery, 'tasksOnly'>,
): void {
  const run = readRun({ ...filter, workspace: currentWorkspace(), id: reference });
  if (json) printJson(run.record);
  else print(`${formatHead(run)}\n\n${formatRun(run)}`);
}
