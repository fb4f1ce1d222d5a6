// A pattern that somebody else wrote can backtrack for years, and meanwhile no timer or signal is served. Only
// `vm` can interrupt running JavaScript, so every such pattern, glob and supplied parser runs through here.
import { type Context, createContext, Script } from 'node:vm';
import { Exit, MossError } from './error.ts';

const LIMIT_MS = 2000;
/** What a reader of lines may take for each, on average, while they come without pause. */
const LINE_MS = 1;

let runner: { scope: Context; call: Script } | undefined;

function tooSlow(what: string): MossError {
  return new MossError(Exit.usage, `${what} takes too long.`, {
    next: 'Make it simpler. A repeat inside a repeat, as in (\\w+\\s?)+, or a long row of wildcards backtracks for years.',
  });
}

/** `work` must be synchronous. Each call starts a thread, which costs some 0.1 ms. */
export function withinTime<T>(what: string, work: () => T): T {
  const { scope, call } = (runner ??= { scope: createContext(), call: new Script('work()') });
  scope.work = work;
  try {
    return call.runInContext(scope, { timeout: LIMIT_MS });
  } catch (error) {
    // This error is made in the other context, so it is no `instanceof Error`.
    throw Object(error).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooSlow(what) : error;
  } finally {
    scope.work = undefined;
  }
}

/**
 * For work on each line of a log, where many slow lines do the harm of one endless one. It throws once the work
 * has taken more time than it left to the rest. `isBounded` says that one line surely ends, which saves the thread.
 */
export function keepingUp<T>(
  what: string,
  work: (line: string) => T,
  isBounded = false,
): (line: string) => T {
  let [spareMs, idleSince] = [LIMIT_MS, performance.now()];
  function timed(line: string): T {
    const startMs = performance.now();
    spareMs = Math.min(LIMIT_MS, spareMs + LINE_MS + startMs - idleSince);
    const result = work(line);
    idleSince = performance.now();
    spareMs -= idleSince - startMs;
    if (spareMs < 0) throw tooSlow(what);
    return result;
  }
  return isBounded ? timed : (line) => withinTime(what, () => timed(line));
}
