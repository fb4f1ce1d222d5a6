// One answer, and its last line.
import { Exit, MossError } from '../../../shared/error.ts';
import { type ChatInput, runChat } from '../../app/chat/answer.ts';
import { attachingFrom } from '../../app/chat/typed-intent.ts';
import type { AgentFlags } from '../../app/commands/agent-flags.ts';
import type { Context } from '../../app/context.ts';
import type { Agent } from '../../conversation/agent.ts';
import type { Listener } from '../../ledger/events.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { readPrompt } from './headless-input.ts';
import { outputFor, type OutputFormat } from './headless-output.ts';
import { interruptSignal } from '../interrupt.ts';
import { openAgent } from './open-agent.ts';
import { markTime } from '../timing.ts';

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

export const resumedBy = (flags: ChatFlags): string | undefined =>
  flags.resume === true || flags.continue ? 'latest' : flags.resume;

/** The output format shows the conversation; a goal's own view adds these. */
const GOAL_EVENTS = new Set(['sealed', 'phase', 'attempt_judged']);

/** With `accept` it is a goal, with the output of an answer. */
async function work(
  agent: Agent,
  input: ChatInput,
  accept: string | undefined,
  context: Context,
): Promise<RunRecord> {
  if (accept === undefined) return runChat(agent, { ...input, ...context, prompt: input.prompt });
  const [{ goal }, { goalView }] = await Promise.all([
    import('../../app/goal.ts'),
    import('../goals/view.ts'),
  ]);
  const view = goalView();
  const listener: Listener = (event, runId) => {
    context.listener?.(event, runId);
    if (GOAL_EVENTS.has(event.type)) view(event, runId);
  };
  const { prompt: intent = '', typed = '', device, maxTurns } = input;
  const onConversation = attachingFrom(typed);
  return goal(
    { agent, intent, accept, device, budget: { maxTurns }, onConversation },
    { ...context, listener },
  );
}

export async function answerOnce(words: string[], flags: ChatFlags): Promise<void> {
  const resume = resumedBy(flags);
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
  const listener: Listener = (event, runId) => {
    if (event.type === 'user_message' && !hasReplied) markTime('prompt stored');
    if (event.type === 'turn') {
      if (!hasReplied) markTime('first reply');
      hasReplied = true;
      answer = event.message.toolCalls.length === 0 ? event.message.text : '';
    }
    output.listener(event, runId);
  };
  const { accept, maxTurns, device } = flags;
  const context = { signal: interruptSignal(), listener };
  const record = await work(
    agent,
    { prompt, typed: words.join(' '), resume, maxTurns, device },
    accept,
    context,
  );
  output.finish(record, answer);
  process.exitCode = record.exitCode ?? Exit.unproven;
}
