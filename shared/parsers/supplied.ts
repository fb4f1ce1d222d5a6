// A parser that a program supplied through the SDK. Its source text travels with the check and runs on the
// board like any other, so it sees every line with the board's time, also while the link is down.
import { createContext, Script } from 'node:vm';
import { keepingUp } from '../time-limit.ts';
import { type Emit, type Format, FRAME, untilFailure } from './format.ts';
import { METRIC_NAME } from './metrics.ts';
import { moss } from './moss.ts';

const KEYS = ['frame', 'series', 'metrics'];

const isMap = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]';

/** Throws on anything but the documented shape: a guess could turn a frame's number into that many frames. */
function emitResult(result: unknown, emit: Emit): void {
  if (result === undefined || result === null) return;
  if (!isMap(result) || Object.keys(result).some((key) => !KEYS.includes(key)))
    throw new Error(`it must return nothing, or an object with only ${KEYS.join(', ')}`);
  const { frame = false, series = '', metrics = {} } = result;
  if (typeof frame !== 'boolean' || typeof series !== 'string' || !isMap(metrics))
    throw new Error('frame must be a boolean, series a string, and metrics an object');
  if (frame) emit(FRAME, 1, series);
  for (const [written, value] of Object.entries(metrics)) {
    const name = written.toLowerCase();
    if (!METRIC_NAME.test(name) || name === FRAME) throw new Error(`"${written}" cannot name a metric`);
    emit(name, typeof value === 'number' ? value : `a value of type ${typeof value}`, series);
  }
}

/** `code` is an expression whose value is the function. After its first failure it is not called again. */
export function suppliedFormat(code: string): Format {
  function start(emit: Emit): (line: string) => void {
    // tsx and esbuild wrap inner functions in a helper of this name.
    const globals = { line: '', state: {}, __name: (inner: unknown) => inner };
    // Its promises then settle within the call, and so within the time limit.
    const scope = createContext(globals, { microtaskMode: 'afterEvaluate' });
    let call: Script | undefined;
    const read = keepingUp('It', (line) => {
      scope.line = line;
      call ??= new Script(`'use strict'; (${code})(line, state)`);
      emitResult(call.runInContext(scope), emit);
    });
    return untilFailure(emit, (line) => (line === '' ? undefined : read(line)));
  }
  return { ...moss, start };
}
