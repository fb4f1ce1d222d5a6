// The `Agent` of the SDK: each method validates a program's options, and calls an operation.
import * as z from 'zod';
import type { ConfiguredAgent } from '../app/agent/create.ts';
import { runChat } from '../app/chat/answer.ts';
import type { Context } from '../app/context.ts';
import type { Listener } from '../ledger/events.ts';
import type { Agent, ChatOptions, ChatResult } from './agent-types.ts';
import { count, RUN_OPTIONS, validate, validateOptions } from './options.ts';
import { running, type RunOptions } from './running.ts';
import { pluginFrom } from './supplied-plugin.ts';

async function chat(
  agent: ConfiguredAgent,
  prompt: string | undefined,
  options: ChatOptions,
  { signal, listener: onEvent }: Context,
): Promise<ChatResult> {
  validate('chat(): prompt', z.string().trim().min(1, 'it is empty').optional(), prompt);
  validateOptions(
    'chat()',
    { ...RUN_OPTIONS, resume: z.string(), maxTurns: count, device: z.string() },
    options,
  );
  const { resume, maxTurns, device } = options;
  let answer = '';
  const listener: Listener = (event, runId) => {
    if (event.type === 'turn') answer = event.message.toolCalls.length === 0 ? event.message.text : '';
    onEvent?.(event, runId);
  };
  const record = await runChat(agent, { signal, listener, prompt, resume, maxTurns, device });
  return { ...record, answer };
}

export function publicAgent(agent: ConfiguredAgent): Agent {
  // Each kind of work loads only its own code.
  const goals = (): Promise<typeof import('./goal.ts')> => import('./goal.ts');
  function teams(options: RunOptions = {}): Promise<typeof import('./team.ts')> {
    validateOptions('A team', RUN_OPTIONS, options);
    return import('./team.ts');
  }

  const handle: Agent = {
    workspace: agent.workspace,
    get model() {
      return agent.model.id;
    },
    use(plugin) {
      agent.use(pluginFrom(plugin));
      return handle;
    },
    chat: (prompt, options = {}) => running(options, (on) => chat(agent, prompt, options, on)),
    goal: (intent, options) =>
      running(options, async (on) => (await goals()).startGoal(agent, intent, options, on)),
    workflow: (plan, options = {}) =>
      running(options, async (on) => (await goals()).startWorkflow(agent, plan, options, on)),
    resume: (runId, options = {}) =>
      running(options, async (on) => (await goals()).resume(agent, runId, options, on)),
    team: (members, options) =>
      running(options, async (on) => (await teams(options)).team(agent, members, on)),
    chain: (steps, options) => running(options, async (on) => (await teams(options)).chain(agent, steps, on)),
    manage: (task, workers, options) =>
      running(options, async (on) => (await teams(options)).manage(agent, { task, workers }, on)),
  };
  return handle;
}
