// The terminal's side of a link to a board: its questions, and its progress.
import type { DeviceContext } from '../../app/device/board.ts';
import type { LinkOptions, LinkProgress } from '../../device/link/link.ts';
import type { Prompt } from '../../device/link/prompt.ts';
import { askLine, askSecret, askYesNo, canAsk } from '../ask.ts';
import { interruptSignal } from '../interrupt.ts';
import { clearLiveLine, note, showLiveLine, warn } from '../print.ts';

const BAR_CELLS = 20;
/** Without a terminal, only a transfer that takes a while is worth a line. */
const NOTABLE_BYTES = 10_000_000;

let latestQuestion: Promise<unknown> = Promise.resolve();

/** Several boards may want a password at once, and there is one keyboard. */
function inTurn<T>(ask: () => Promise<T>): Promise<T> {
  const answer = latestQuestion.then(ask);
  latestQuestion = answer.catch(() => {});
  return answer;
}

const terminalPrompt: Prompt = {
  line: (question, signal) => inTurn(() => askLine(question, { signal })),
  secret: (question, signal) => inTurn(() => askSecret(question, { signal })),
  confirm: (question, signal) => inTurn(() => askYesNo(question, { signal })),
};

function transferLine(what: string, doneBytes: number, totalBytes: number): string {
  const done = (doneBytes / 1e6).toFixed(0);
  if (totalBytes < doneBytes) return `${what}  ${done} MB`;
  const bar = '█'.repeat(Math.round((BAR_CELLS * doneBytes) / totalBytes)).padEnd(BAR_CELLS, '░');
  return `${what}  ${bar}  ${done} of ${(totalBytes / 1e6).toFixed(0)} MB`;
}

export function linkOptions(signal: AbortSignal): LinkOptions {
  const announced = new Set<string>();
  let shown = '';
  function onProgress(progress: LinkProgress): void {
    if (progress.kind === 'notice') return note(progress.text, 'dim');
    if (progress.kind === 'stage') return clearLiveLine();
    const { what, doneBytes, totalBytes } = progress;
    if (!process.stderr.isTTY && totalBytes >= NOTABLE_BYTES && !announced.has(what)) {
      note(`${what} (${(totalBytes / 1e6).toFixed(0)} MB)`);
    }
    announced.add(what);
    const line = doneBytes === totalBytes ? '' : transferLine(what, doneBytes, totalBytes);
    if (line !== shown) showLiveLine((shown = line));
  }
  return { signal, prompt: canAsk() ? terminalPrompt : undefined, typed: new Map(), onProgress };
}

/** The context of a `moss device` command: Ctrl+C stops it, and its progress goes to stderr. */
export function deviceContext(): DeviceContext & { signal: AbortSignal } {
  const signal = interruptSignal();
  return { ...linkOptions(signal), signal, warn };
}
