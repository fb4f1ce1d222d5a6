// One prompt and its answer, in a new conversation or a saved one.
import { Exit, MossError } from '../../../shared/error.ts';
import type { Agent } from '../../conversation/agent.ts';
import { promptsOf } from '../../conversation/history.ts';
import { keepLimits } from '../../conversation/limits.ts';
import type { Stop } from '../../conversation/loop.ts';
import { findSession } from '../sessions/store.ts';
import { cutShort } from '../../ledger/outcome.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { Run } from '../../ledger/run.ts';
import { namedDevice } from '../boards.ts';
import type { Context } from '../context.ts';
import { startChatRun } from './chat.ts';
import { chatOutcome } from './outcome.ts';

export interface ChatInput {
  /** Without one, a saved conversation goes on with the work that was interrupted. */
  prompt?: string;
  /** The part of the prompt that a person typed, and no program wrote. Its paths are attached. */
  typed?: string;
  /** A saved conversation: its id, or `latest`. */
  resume?: string;
  /** The most replies that the model may give to this prompt. */
  maxTurns?: number;
  device?: string;
}

export type ChatOptions = ChatInput & Pick<Context, 'signal' | 'listener'>;

function openRun(agent: Agent, { prompt, resume, listener }: ChatOptions): Run {
  const { workspace } = agent;
  const saved = resume === undefined ? undefined : findSession(workspace, resume);
  if (prompt !== undefined && !saved) return startChatRun(agent, prompt, listener);
  if (saved && (prompt !== undefined || promptsOf(saved.entries).length > 0))
    return Run.resume(workspace, saved.id, listener);
  throw new MossError(Exit.usage, 'There is no prompt to answer.', { next: 'moss -p "your question"' });
}

async function talk(
  agent: Agent,
  run: Run,
  { signal, prompt, typed, maxTurns = Infinity, device }: ChatOptions,
): Promise<Stop> {
  const policy = agent.resumedPolicy?.(run.entries) ?? agent.policy;
  keepLimits(run, policy);
  const conversation = await agent.converse({ run, policy, device, signal });
  let turns = 0;
  const beforeRequest = (): string | undefined =>
    turns++ < maxTurns ? undefined : `The model was not done at the turn limit of ${maxTurns}.`;
  try {
    const options = { signal, beforeRequest, typed };
    return await (prompt === undefined ? conversation.resume(options) : conversation.send(prompt, options));
  } finally {
    await conversation.close();
  }
}

/** Once the run is open it does not throw: a failure or an abort is in the record. */
export async function runChat(agent: Agent, options: ChatOptions): Promise<RunRecord> {
  const device = await namedDevice(options.device);
  const run = openRun(agent, options);
  const hooksEnded = agent.attend?.(run);
  try {
    return run.end(await chatOutcome(run, await talk(agent, run, { ...options, device })));
  } catch (error) {
    return run.end(cutShort(run.record, error, options.signal));
  } finally {
    run.close();
    await hooksEnded?.();
  }
}
