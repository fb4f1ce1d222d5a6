// A goal as it happens, in plain lines on stderr.
import type { Entry, Listener } from '../ledger/events.ts';
import type { Phase } from '../ledger/events/task.ts';
import { describeClause } from '../goal/acceptance/contract.ts';
import { conversationView } from './conversation-view.ts';
import { oneLine } from '../view/line.ts';
import { measurementView } from './measurement-view.ts';
import { note } from './print.ts';

const TITLES: Partial<Record<Phase, string>> = {
  planning: 'Planning',
  executing: 'Executing',
  verifying: 'Verifying',
  repairing: 'Repairing',
};

function show(entry: Entry): void {
  switch (entry.type) {
    case 'sealed':
      return note(['Sealed', ...entry.summary.map((line) => `  ${line}`)].join('\n'), 'dim');
    case 'phase': {
      const title = TITLES[entry.phase];
      return title === undefined ? undefined : note(`▸ ${title}`, 'bold');
    }
    case 'contract_defined':
      return note(
        ["The model's contract", ...entry.clauses.map((clause) => `  ${describeClause(clause)}`)].join('\n'),
      );
    case 'attempt_judged':
      return entry.verdict === 'pass' ? undefined : note(`✗ ${oneLine(entry.reason, 500)}`, 'yellow');
    default:
      return undefined;
  }
}

export function goalView(): Listener {
  const views = [conversationView(), measurementView()];
  return (event, runId) => {
    for (const view of views) view(event, runId);
    if ('at' in event) show(event);
  };
}
