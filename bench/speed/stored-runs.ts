import { judged } from '../../host/ledger/outcome.ts';
import { Run } from '../../host/ledger/run.ts';
import type { AssistantMessage } from '../../shared/message.ts';

const TURNS = 5;
const USAGE = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 0, costUsd: null };

/** Ended goals of five turns, written by moss's own ledger. */
export function storeRuns(workspace: string, count: number): void {
  const message: AssistantMessage = { role: 'assistant', text: 'Some words. '.repeat(40), toolCalls: [] };
  for (let index = 0; index < count; index++) {
    const run = Run.start(workspace, { kind: 'task', goal: `Goal ${index}`, model: 'scripted' });
    for (let turn = 0; turn < TURNS; turn++)
      run.append({ type: 'turn', model: 'scripted', message, usage: USAGE });
    run.end(judged('fail', 'The tests failed.'));
  }
}
