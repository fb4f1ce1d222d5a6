import { Exit } from '../../shared/error.ts';
import { note } from './print.ts';

/** Aborts at the first Ctrl+C, so that the work can stop cleanly. A second one leaves at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(Exit.interrupted);
      note('Stopping. Press Ctrl+C again to leave at once.', 'dim');
      controller.abort();
    });
  }
  return controller.signal;
}
