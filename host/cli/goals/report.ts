import { Exit } from '../../../shared/error.ts';
import { readRun } from '../../app/runs/read.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { formatRun } from '../../view/run.ts';
import { shipHint } from '../../view/shipment.ts';
import { print, printError, printJson } from '../print.ts';

/** Sets the exit code too. */
export function reportGoal(workspace: string, record: RunRecord, { json }: { json?: boolean }): void {
  process.exitCode = record.exitCode ?? Exit.unproven;
  if (json) printJson(record);
  else if (record.verdict === null) printError(record.reason, record.next ?? undefined);
  else {
    const run = readRun({ workspace, id: record.runId });
    print(['', formatRun(run), shipHint(run) ?? []].flat().join('\n'));
  }
}
