// How a check run is watched and how it ends on a terminal, for `moss check` and for `moss task resume`.
import { Exit } from '../../shared/error.ts';
import { currentWorkspace } from '../../shared/paths.ts';
import { harmless } from '../../shared/text.ts';
import { resultOf } from '../check/round.ts';
import { lastEntry } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun } from '../ledger/store.ts';
import type { CheckFrontEnd } from '../app/commands/front-end.ts';
import { interruptSignal } from './interrupt.ts';
import { linkOptions } from './link.ts';
import { measurementView } from './measurement-view.ts';
import { note, print, printError, printJson } from './print.ts';
import { paint } from '../view/colour.ts';
import { formatRound, formatVerdict } from '../view/verdict.ts';

function printText(workspace: string, { runId, status, verdict, reason, next }: RunRecord): void {
  if (status === 'running') return print(`Run ${runId} has started: ${reason}\nNext: ${next}`);
  const { dir, entries } = findRun(workspace, runId);
  const round = lastEntry(entries, 'round_started');
  if (verdict === null || !round) return printError(reason, next ?? undefined);
  const result = resultOf(entries, round);
  const details = formatRound(dir, result);
  if (details !== '') print(`${details}\n`);
  print(`${formatVerdict(verdict)}  ${harmless(reason)}`);
  const where = round.devices.length > 1 ? `${round.devices.length} boards` : round.devices.join();
  const build = result.digest === null ? [] : [`build ${result.digest.slice(0, 12)}`];
  print(
    paint('dim', [`${round.check.name.split('\n')[0]} on ${where}`, ...build, `run ${runId}`].join(', ')),
  );
  if (next !== null) print(`Next: ${harmless(next)}`);
}

export function checkFrontEnd({ json }: { json?: boolean }): CheckFrontEnd {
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
        warn: (text) => note(text, 'yellow'),
        listener(event, runId) {
          if (event.type === 'notice') note(event.text, 'dim');
          view(event, runId);
        },
      };
    },
    conclude(record) {
      process.exitCode = record.exitCode ?? Exit.ok;
      if (json) printJson(record);
      else printText(workspace, record);
    },
  };
}
