// Conversations for tests: through the built binary, or in this process with a model that answers at once.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { Conversation } from '../../host/conversation/conversation.ts';
import { Run } from '../../host/ledger/run.ts';
import { findRun } from '../../host/ledger/store.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { startModel, type Step } from './model.ts';
import { newUser } from './moss.ts';
import { scratch } from './scratch.ts';

export const NEVER = { signal: new AbortController().signal };

export function textAt(folder, name) {
  return existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : undefined;
}

/** A user of the built binary, with a scripted model of their own. */
export async function chatUser(steps: Step[] = [], files = {}, options = {}) {
  const model = await startModel(steps, options);
  const user = newUser(files, model.env);
  return {
    ...user,
    model,
    read: (name) => textAt(user.workspace, name),
    entries: (id?) => findRun(user.workspace, id).entries as any[],
    /** The tool results in the latest request. */
    results: () =>
      model.requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(({ content }) => content),
    async ask(prompt, ...flags) {
      const result = await user.moss(['-p', prompt, ...flags]);
      return { ...result, lastLine: result.stdout.trimEnd().split('\n').at(-1) };
    },
  };
}

/** A step that the model takes only when the test lets it. */
export function held(step) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return { step: () => released.then(() => step), release };
}

export function fakeTool(name, run, rest = {}) {
  return {
    name,
    description: `The tool ${name}.`,
    input: z.looseObject({}),
    effects: () => [],
    async run(input, context) {
      const result = await run(input, context);
      return typeof result === 'object' ? result : { text: String(result) };
    },
    ...rest,
  };
}

let callCount = 0;

/** Steps are as for `startModel`; a function gets the request, and an Error is thrown. */
export function instantModel(steps, contextWindow = 100_000) {
  const requests: any[] = [];
  const script = [...steps];
  async function reply(request, { signal }: any = {}) {
    requests.push(request);
    let step = script.shift() ?? new Error(`The script has no step ${requests.length}.`);
    if (typeof step === 'function') step = await step(request);
    signal?.throwIfAborted();
    if (step instanceof Error) throw step;
    const {
      text = '',
      calls = [],
      stop,
      usage,
      replay,
    } = typeof step === 'string' ? ({ text: step } as any) : step;
    const toolCalls = calls.map(({ name, input }) => ({
      id: `call_${++callCount}`,
      name,
      arguments: typeof input === 'string' ? input : JSON.stringify(input),
    }));
    return {
      model: 'instant',
      message: { role: 'assistant', text, toolCalls, replay },
      usage: { inputTokens: usage?.input ?? null, outputTokens: 1, cacheReadTokens: 0, costUsd: null },
      stop: stop ?? (calls.length > 0 ? 'tools' : 'end'),
    };
  }
  return { id: 'instant', contextWindow, takesImages: true, reply, requests, script };
}

export function openConversation(steps, { files, policy, window, run: given, ...parts }: any = {}) {
  const run = given ?? Run.start(scratch(files), { kind: 'chat', goal: 'test' });
  const { workspace } = run;
  const model = instantModel(steps, window);
  const conversation = new Conversation({
    run,
    model,
    policy: createPolicy({ workspace, ...policy }),
    tools: [],
    system: 'Test.',
    ...parts,
  });
  return {
    conversation,
    run,
    model,
    workspace,
    send: (text = 'Go.', options = {}) => conversation.send(text, { ...NEVER, ...options }),
    results: () =>
      model.requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(({ text }) => text),
    logged: (type) => run.entries.filter((entry) => entry.type === type),
  };
}
