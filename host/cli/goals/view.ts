// A goal as it happens, in plain lines on stderr.
import type { Listener } from '../../ledger/events.ts';
import { conversationView } from '../chat/view.ts';
import { measurementView } from '../checks/view.ts';
import { note } from '../print.ts';
import { describe } from '../../view/events.ts';

export function goalView(): Listener {
  const views = [conversationView(), measurementView()];
  return (event, runId) => {
    for (const view of views) view(event, runId);
    const { goalNote } = describe(event);
    if (goalNote) note(...goalNote);
  };
}
