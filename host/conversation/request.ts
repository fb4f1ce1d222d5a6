// One request to the model: the history made to fit, the reply streamed, and the turn stored.
import type { Run } from '../ledger/run.ts';
import { isContextOverflow } from '../model/failure.ts';
import { tokensIn } from '../model/limits.ts';
import type { ModelEvent, ModelRequest } from '../model/model.ts';
import { compact, contextTokens, type Compaction } from './compaction.ts';
import { historyOf } from './history.ts';
import { noteRetry } from './retries.ts';

/** The share of the window at which a compaction is due. The rest is for the reply. */
const NEARLY_FULL = 0.85;
const MOST_OVERFLOWS = 3;

export type Preamble = Omit<ModelRequest, 'messages'>;

export const preambleTokens = (preamble: Preamble): number => tokensIn(JSON.stringify(preamble));

function report(run: Run, event: ModelEvent): void {
  if (event.type === 'text_delta' || event.type === 'reasoning_delta') return run.announce(event);
  run.announce({ type: 'reply_restarted' });
  noteRetry(run, event);
}

export async function requestTurn(
  preamble: Preamble,
  compaction: Compaction,
  watch: (event: ModelEvent) => void,
): Promise<void> {
  const { run, model, signal } = compaction;
  let window = Math.min(compaction.window, model.contextWindow);
  let messages = historyOf(run.entries);
  const size = (): number => contextTokens(run.entries, messages, preambleTokens(preamble));
  // A single message cannot be made smaller without answering something else than was asked.
  const isFull = (tokens: number): boolean => messages.length > 1 && size() > tokens * NEARLY_FULL;
  let needsRoom = isFull(window);
  for (let overflows = 0; ; overflows++) {
    if (needsRoom) {
      await compact({ ...compaction, window });
      messages = historyOf(run.entries);
    }
    try {
      const onEvent = (event: ModelEvent): void => {
        report(run, event);
        watch(event);
      };
      const { id, contextWindow } = model;
      const { stop, ...reply } = await model.reply({ ...preamble, messages }, { signal, onEvent });
      const brokeOff = stop === 'length' || stop === 'refusal' ? stop : undefined;
      // Ollama tells its window only after a reply, for which it has left out whatever did not fit.
      const hasShrunk = model.id === id && model.contextWindow < contextWindow;
      if (!hasShrunk || !isFull(model.contextWindow)) return run.append({ type: 'turn', ...reply, brokeOff });
      run.append({ type: 'spent', usage: reply.usage });
      window = Math.min(window, model.contextWindow);
    } catch (error) {
      if (!isContextOverflow(error) || overflows >= MOST_OVERFLOWS || (messages.length === 1 && !needsRoom))
        throw error;
      // The real window is smaller than what was just sent, whatever moss took it to be.
      window = Math.min(
        overflows === 0 ? window : window / 2,
        Math.max(size(), window / 16),
        model.contextWindow,
      );
    }
    needsRoom = true;
    run.announce({ type: 'reply_restarted' });
  }
}
