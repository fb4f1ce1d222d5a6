import { formatDuration } from '../../shared/duration.ts';
import type { Run } from '../ledger/run.ts';
import type { ModelEvent } from '../model/model.ts';

function nextStep(event: Extract<ModelEvent, { reason: string }>): string {
  if (event.type === 'cure') return `Asking again ${event.how}.`;
  if (event.type === 'fallback') return `Going on with ${event.to}.`;
  return `Trying again in ${formatDuration(event.delayMs)} (${event.attempt} of ${event.maxAttempts}).`;
}

/** Nothing is done silently: each retry, changed request and change of model is a notice in the log. */
export function noteRetry(run: Run, event: ModelEvent): void {
  if ('reason' in event)
    run.append({ type: 'notice', text: `${event.reason.replace(/\.?$/, '.')} ${nextStep(event)}` });
}
