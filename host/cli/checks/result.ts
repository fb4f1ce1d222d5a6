// How a check's end is printed. front-end.ts loads this while the board measures.
import { readRun } from '../../app/runs/read.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { formatCheck } from '../../view/check.ts';
import { shipHint } from '../../view/shipment.ts';
import { print, printError } from '../print.ts';

export function printResult(
  workspace: string,
  { runId, status, verdict, reason, next }: RunRecord,
  isTrial: boolean,
): void {
  if (status === 'running') return print(`Run ${runId} has started: ${reason}\nNext: ${next}`);
  // Only a shard with nothing to measure ends well without a verdict.
  if (status === 'completed' && verdict === null)
    return print(`${reason}\nIts run is ${runId}.\nNext: ${next}`);
  const run = readRun({ workspace, id: runId });
  const text = formatCheck(run);
  if (text === undefined) return printError(reason, next ?? undefined);
  // The bounds that `--new` chose are to be tightened first.
  const hint = isTrial ? undefined : shipHint(run);
  print(hint ? `${text}\n${hint}` : text);
}
