// Runs as a table, for `moss runs` and `moss task list`.
import { formatDuration } from '../../../shared/duration.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { localDay } from '../../app/runs/summary.ts';
import { oneLine } from '../../view/line.ts';
import { note, print, printJson, warn } from '../print.ts';
import { formatTable, type Cell } from '../../view/table.ts';
import { resultLabel } from '../../view/criteria.ts';
import { type RunQuery, listRuns } from '../../app/runs/list.ts';

const SHOWN_BY_DEFAULT = 20;
const GOAL_WIDTH = 50;

function resultOf(record: RunRecord): Cell {
  const { text, colour } = resultLabel(record);
  return { text, style: colour ?? (record.status === 'running' ? 'cyan' : 'reset') };
}

/** `more` adds columns before the goal, by their titles. */
export function formatRuns<Row extends RunRecord>(
  records: Row[],
  more: Record<string, (record: Row) => string> = {},
): string {
  const rows = records.map((record): Cell[] => {
    const started = new Date(record.startedAt);
    return [
      record.runId,
      `${localDay(started)} ${started.toTimeString().slice(0, 5)}`,
      record.kind,
      resultOf(record),
      formatDuration(record.durationMs),
      ...Object.values(more).map((cellOf) => cellOf(record)),
      oneLine(record.goal, GOAL_WIDTH),
    ];
  });
  return formatTable(['Run', 'Started', 'Kind', 'Result', 'Took', ...Object.keys(more), 'Goal'], rows);
}

export function recordsHere(filter: Omit<RunQuery, 'workspace'>): RunRecord[] {
  return listRuns({ ...filter, workspace: currentWorkspace() }, { warn });
}

export function printRuns({ json, ...filter }: Omit<RunQuery, 'workspace'> & { json?: boolean }): void {
  if (json) return printJson({ version: 1, runs: recordsHere(filter) });
  const limit = filter.limit ?? SHOWN_BY_DEFAULT;
  const records = recordsHere({ ...filter, limit: limit + 1 });
  if (records.length === 0)
    return note('No such run in this workspace yet. "moss check" and "moss goal" make one.');
  print(formatRuns(records.slice(0, limit)));
  if (filter.limit === undefined && records.length > limit)
    note(`The newest ${limit}. --limit shows more.`, 'dim');
}
