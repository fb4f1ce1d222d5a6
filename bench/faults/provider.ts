// Replies that break in mid-stream. Each has by then spelt out a whole tool call, which must never run.
import { eventsFor } from '../../test/support/model-events.ts';
import { call, httpError, type Answer } from '../../test/support/model.ts';
import type { ProviderError } from './plan.ts';

export const POISON = 'from-a-broken-reply';

export function brokenReply(error: ProviderError, path: string): Answer {
  const answer = call('write_file', { path: POISON, content: '' }, 'I will write a file.');
  const [opening] = eventsFor(path, answer, 0);
  const replies: Record<ProviderError, Answer> = {
    cut: { ...answer, fault: 'cut' },
    silence: { ...answer, fault: 'hang' },
    'early end': { events: opening },
    'error event': {
      events: [...opening, { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }],
    },
    garbage: { events: [...opening, 'event: message_delta\ndata: {"type":"mess\n\n'] },
    overload: httpError(503),
  };
  return replies[error];
}
