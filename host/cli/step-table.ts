import type { StepRecord, StepState } from '../ledger/record.ts';
import { oneLine } from './conversation-view.ts';
import type { Style } from './print.ts';
import { formatTable } from './table.ts';

const COLOURS: Partial<Record<StepState, Style>> = {
  passed: 'green',
  failed: 'red',
  running: 'cyan',
  waiting: 'dim',
};

export function formatSteps(steps: StepRecord[]): string {
  return formatTable(
    ['Step', 'Result', 'Run', 'Why'],
    steps.map(({ id, state, runId, reason }) => [
      id,
      { text: state, style: COLOURS[state] ?? 'yellow' },
      { text: state === 'waiting' || state === 'blocked' ? '' : runId.slice(-13), style: 'dim' },
      oneLine(reason, 300),
    ]),
  );
}
