// How a check run is watched and how it ends on a terminal, for `moss check` and for `moss task resume`.
import { Exit } from '../../../shared/error.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import type { CheckFrontEnd } from '../../app/commands/front-end.ts';
import { readRun } from '../../app/runs/read.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { formatCheck } from '../../view/check.ts';
import { interruptSignal } from '../interrupt.ts';
import { linkOptions } from '../boards/link.ts';
import { shipHint } from '../../view/shipment.ts';
import { measurementView } from './view.ts';
import { note, print, printError, printJson, warn } from '../print.ts';

function printText(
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

export function checkFrontEnd({ json, new: newFile }: { json?: boolean; new?: string }): CheckFrontEnd {
  const workspace = currentWorkspace();
  return {
    workspace,
    note,
    watch() {
      const signal = interruptSignal();
      const view = measurementView();
      return {
        signal,
        prompt: linkOptions(signal).prompt,
        warn,
        listener(event, runId) {
          if (event.type === 'notice') note(event.text, 'dim');
          if (event.type === 'round_started' && event.step) note(event.step.label, 'dim');
          view(event, runId);
        },
      };
    },
    conclude(record) {
      process.exitCode = record.exitCode ?? Exit.ok;
      if (json) printJson(record);
      else printText(workspace, record, newFile !== undefined);
    },
  };
}
