import { Exit } from '../../shared/error.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import { print, printError, printJson } from './print.ts';
import { formatRun } from '../view/run.ts';

/** Sets the exit code too. */
export function reportGoal(workspace: string, record: RunRecord, { json }: { json?: boolean }): void {
  process.exitCode = record.exitCode ?? Exit.unproven;
  if (json) printJson(record);
  else if (record.verdict === null) printError(record.reason, record.next ?? undefined);
  else print(`\n${formatRun(findRun(workspace, record.runId))}`);
}
