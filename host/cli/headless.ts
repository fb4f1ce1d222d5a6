// One answer, and its last line.
import { Exit, MossError } from '../../shared/error.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { Agent, ChatOptions } from '../sdk/agent-types.ts';
import { handleOf } from '../sdk/handle.ts';
import type { MossEvent } from '../sdk/running.ts';
import { openAgent, type AgentFlags } from './agent-flags.ts';
import { readPrompt } from './headless-input.ts';
import { outputFor, type OutputFormat } from './headless-output.ts';
import { interruptSignal } from './interrupt.ts';
import { markTime } from './timing.ts';

export interface ChatFlags extends AgentFlags {
  print?: boolean;
  outputFormat?: OutputFormat;
  json?: boolean;
  accept?: string;
  continue?: boolean;
  resume?: string | true;
  maxTurns?: number;
  device?: string;
}

/** The output format shows the conversation; a goal's own view adds these. */
const GOAL_EVENTS = new Set(['sealed', 'phase', 'attempt_judged']);

/** With `accept` it is a goal, with the output of an answer. */
async function work(
  agent: Agent,
  prompt: string | undefined,
  accept: string | undefined,
  options: ChatOptions,
): Promise<RunRecord> {
  if (accept === undefined) {
    const { answer: _, ...record } = await agent.chat(prompt, options);
    return record;
  }
  const { signal, device, maxTurns } = options;
  const view = (await import('./goal-view.ts')).goalView();
  function onEvent(event: MossEvent): void {
    options.onEvent?.(event);
    if (GOAL_EVENTS.has(event.type)) view(event, event.runId);
  }
  return agent.goal(prompt ?? '', { accept, device, budget: { maxTurns }, signal, onEvent });
}

export async function answerOnce(words: string[], flags: ChatFlags): Promise<void> {
  const resume = flags.resume === true || flags.continue ? 'latest' : flags.resume;
  const prompt = await readPrompt(words, resume !== undefined);
  if (prompt === undefined && resume === undefined) {
    throw new MossError(Exit.usage, 'There is no prompt, in the arguments or on stdin.', {
      next: 'moss -p "your question", or moss --help',
    });
  }
  const format = flags.json ? 'json' : (flags.outputFormat ?? 'text');
  const agent = await openAgent(flags, { mayAsk: !flags.print && format === 'text' });
  const output = outputFor(format, agent);
  let answer = '';
  let hasReplied = false;
  function onEvent(event: MossEvent): void {
    if (event.type === 'user_message' && !hasReplied) markTime('prompt stored');
    if (event.type === 'turn') {
      if (!hasReplied) markTime('first reply');
      hasReplied = true;
      answer = event.message.toolCalls.length === 0 ? event.message.text : '';
    }
    output.listener(event, event.runId);
  }
  const { accept, maxTurns, device } = flags;
  const options = { signal: interruptSignal(), resume, maxTurns, device, onEvent };
  const record = await work(handleOf(agent), prompt, accept, options);
  output.finish(record, answer);
  process.exitCode = record.exitCode ?? Exit.unproven;
}
