import { Exit } from '../../shared/error.ts';
import { note } from './print.ts';

/** More than a job's usual grace. */
const TERMINATION_MS = 20_000;

/** Aborts at the first Ctrl+C, so that the work can stop cleanly. A second one leaves at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(Exit.interrupted);
      note('Stopping. Press Ctrl+C again to leave at once.', 'dim');
      controller.abort();
      // Whoever sends SIGTERM is not there to press a key, and a board may not answer.
      if (name === 'SIGTERM') setTimeout(() => process.exit(Exit.interrupted), TERMINATION_MS).unref();
    });
  }
  return controller.signal;
}
