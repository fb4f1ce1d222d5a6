// The agent that a program holds, over the wired one. The command line does its work through this too.
import * as z from 'zod';
import type { Agent as Wired } from '../conversation/agent.ts';
import { selectDevices } from '../device/registry/select.ts';
import type { Listener } from '../ledger/events.ts';
import type { Agent, ChatOptions, ChatResult } from './agent-types.ts';
import type { ExtendedAgent } from '../app/agent/create.ts';
import { runChat } from '../app/chat/answer.ts';
import { count, RUN_OPTIONS, validate, validateOptions } from './options.ts';
import { type Attendance, running, type Running, type RunOptions } from './running.ts';
import { pluginFrom } from './supplied-plugin.ts';

async function chat(
  agent: Wired,
  prompt: string | undefined,
  options: ChatOptions,
  attendance: Attendance,
): Promise<ChatResult> {
  validate('chat(): prompt', z.string().trim().min(1, 'it is empty').optional(), prompt);
  validateOptions(
    'chat()',
    { ...RUN_OPTIONS, resume: z.string(), maxTurns: count, device: z.string() },
    options,
  );
  const { resume, maxTurns } = options;
  const [device] = options.device === undefined ? [] : await selectDevices({ device: options.device });
  let answer = '';
  const listener: Listener = (event, runId) => {
    if (event.type === 'turn') answer = event.message.toolCalls.length === 0 ? event.message.text : '';
    attendance.listener(event, runId);
  };
  const record = await runChat(agent, { ...attendance, listener, prompt, resume, maxTurns, device });
  return { ...record, answer };
}

export function handleOf(wired: ExtendedAgent): Agent {
  /** The result waits for the hooks that follow a run's end, so that a program may exit as soon as it has it. */
  function start<Result>(
    options: RunOptions | undefined,
    work: (agent: Wired, attendance: Attendance) => Promise<Result>,
  ): Running<Result> {
    const hooks: (() => Promise<void>)[] = [];
    const attend: Wired['attend'] = (run) => {
      const settled = wired.attend?.(run) ?? (async () => {});
      hooks.push(settled);
      return settled;
    };
    return running(options, (attendance) =>
      work({ ...wired, attend }, attendance).finally(() => Promise.all(hooks.map((settled) => settled()))),
    );
  }
  // Each kind of work loads only its own code.
  const goals = (): Promise<typeof import('./goal.ts')> => import('./goal.ts');
  function teams(options: RunOptions = {}): Promise<typeof import('./team.ts')> {
    validateOptions('A team', RUN_OPTIONS, options);
    return import('./team.ts');
  }

  const handle: Agent = {
    workspace: wired.workspace,
    get model() {
      return wired.model.id;
    },
    use(plugin) {
      wired.use(pluginFrom(plugin));
      return handle;
    },
    chat: (prompt, options = {}) => start(options, (agent, on) => chat(agent, prompt, options, on)),
    goal: (intent, options) =>
      start(options, async (agent, on) => (await goals()).startGoal(agent, intent, options, on)),
    workflow: (plan, options = {}) =>
      start(options, async (agent, on) => (await goals()).startWorkflow(agent, plan, options, on)),
    resume: (runId, options = {}) =>
      start(options, async (agent, on) => (await goals()).resume(agent, runId, options, on)),
    team: (members, options) =>
      start(options, async (agent, on) => (await teams(options)).team(agent, members, on)),
    chain: (steps, options) =>
      start(options, async (agent, on) => (await teams(options)).chain(agent, steps, on)),
    manage: (task, workers, options) =>
      start(options, async (agent, on) => (await teams(options)).manage(agent, { task, workers }, on)),
  };
  return handle;
}
