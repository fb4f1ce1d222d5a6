import { formatDuration } from '../../shared/duration.ts';
import type { Run } from '../ledger/run.ts';
import type { ModelEvent } from '../model/model.ts';

/** No wait for a provider is silent: each retry, and a change of model, is a notice in the log. */
export function noteRetry(run: Run, event: ModelEvent): void {
  if (event.type !== 'retry' && event.type !== 'fallback') return;
  const next =
    event.type === 'retry'
      ? `Trying again in ${formatDuration(event.delayMs)} (${event.attempt} of ${event.maxAttempts}).`
      : `Going on with ${event.to}.`;
  run.append({ type: 'notice', text: `${event.reason.replace(/\.?$/, '.')} ${next}` });
}
