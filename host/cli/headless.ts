// One answer, and its last line.
import { Exit, MossError } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { selectDevices } from '../device/select.ts';
import type { Listener } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { runChat, type ChatOptions } from '../sdk/chat.ts';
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

async function work(
  agent: Agent,
  accept: string | undefined,
  options: ChatOptions & { listener: Listener },
): Promise<RunRecord> {
  if (accept === undefined) return runChat(agent, options);
  const { prompt = '', device, maxTurns } = options;
  const { answerUntilAccepted } = await import('./headless-accept.ts');
  return answerUntilAccepted(agent, { intent: prompt, accept, device, maxTurns }, options);
}

export async function answerOnce(words: string[], flags: ChatFlags): Promise<void> {
  const resume = flags.resume === true || flags.continue ? 'latest' : flags.resume;
  const prompt = await readPrompt(words, resume !== undefined);
  if (prompt === undefined && resume === undefined) {
    throw new MossError(Exit.usage, 'There is no prompt, in the arguments or on stdin.', {
      next: 'moss -p "your question", or moss --help',
    });
  }
  const [device] = flags.device === undefined ? [] : await selectDevices({ device: flags.device });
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
  const { accept, maxTurns } = flags;
  const record = await work(agent, accept, {
    signal: interruptSignal(),
    prompt,
    resume,
    maxTurns,
    device,
    listener,
  });
  output.finish(record, answer);
  process.exitCode = record.exitCode ?? Exit.unproven;
}
