// A goal as it happens, in plain lines on stderr.
import { stripVTControlCharacters } from 'node:util';
import type { Listener } from '../../ledger/events.ts';
import { conversationView } from '../chat/view.ts';
import { measurementView } from '../checks/view.ts';
import { note } from '../print.ts';
import { describe } from '../../view/events.ts';
import { formatSearch, type Weighed } from '../../view/search.ts';

export function goalView(): Listener {
  const views = [conversationView(), measurementView()];
  const weighed: Weighed[] = [];
  return (event, runId) => {
    for (const view of views) view(event, runId);
    const { goalNote } = describe(event);
    if (goalNote) note(...goalNote);
    if (event.type !== 'attempt_weighed') return;
    weighed.push(event);
    for (const plot of formatSearch(weighed)) note(stripVTControlCharacters(plot));
  };
}
