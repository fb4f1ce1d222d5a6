// What a command prints while it runs, for whoever watches. None of it enters the log.
import { LastLines } from '../../shared/last-lines.ts';
import type { Run } from './run.ts';

const LINES = 5;
const EVERY_MS = 150;

/** Announces the last lines of what `work` hands to `onOutput`, a few times a second however fast it comes. */
export async function withLiveOutput<T>(
  run: Run,
  work: (onOutput: (text: string) => void) => Promise<T>,
  callId?: string,
): Promise<T> {
  const printed = new LastLines();
  let timer: NodeJS.Timeout | undefined;
  let [hasShown, isOver] = [false, false];
  const show = (): void => {
    [timer, hasShown] = [undefined, true];
    run.announce({ type: 'output', lines: printed.take(LINES), callId });
  };
  try {
    return await work((text) => {
      if (isOver) return;
      printed.add(text);
      timer ??= setTimeout(show, EVERY_MS);
    });
  } finally {
    isOver = true;
    clearTimeout(timer);
    if (hasShown) run.announce({ type: 'output', lines: [], callId });
  }
}
