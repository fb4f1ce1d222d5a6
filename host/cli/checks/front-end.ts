// How a check run is watched and how it ends on a terminal, for `moss check` and for `moss task resume`.
import { Exit } from '../../../shared/error.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import type { CheckFrontEnd } from '../../app/commands/front-end.ts';
import { interruptSignal } from '../interrupt.ts';
import { linkOptions } from '../boards/link.ts';
import { measurementView } from './view.ts';
import { note, printJson, warn } from '../print.ts';

const loadResult = (): Promise<typeof import('./result.ts')> => import('./result.ts');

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
          if (event.type === 'measurement_started' && !json) loadResult().catch(() => {});
        },
      };
    },
    async conclude(record) {
      process.exitCode = record.exitCode ?? Exit.ok;
      if (json) printJson(record);
      else (await loadResult()).printResult(workspace, record, newFile !== undefined);
    },
  };
}
