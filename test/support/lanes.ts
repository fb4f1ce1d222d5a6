// An agent in this process whose scripted model serves many runs at once, each by the first line of its task.
import { once } from 'node:events';
import { loadSettings } from '../../host/config/settings.ts';
import { laneNamed, rosterOf } from '../../host/lanes/roster.ts';
import { Run } from '../../host/ledger/run.ts';
import { findRun } from '../../host/ledger/store.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { runChat } from '../../host/app/chat/answer.ts';
import { chatUser, instantModel, NEVER, textAt } from './chat.ts';
import { scratch } from './scratch.ts';

/** Gives each test of the suite a config folder of its own. */
export function withScratchConfig() {
  const before = process.env.MOSS_CONFIG_DIR;
  beforeEach(() => void (process.env.MOSS_CONFIG_DIR = scratch()));
  after(() => {
    if (before === undefined) delete process.env.MOSS_CONFIG_DIR;
    else process.env.MOSS_CONFIG_DIR = before;
  });
}

/** A step that never answers, until its request is aborted. */
export const HANG = Symbol('hang');

/** `scripts` maps the start of a run's first message to its steps. Past the last, the model claims success. */
export function crew(scripts: Record<string, any[]>, files = {}, options = {}) {
  const workspace = scratch(files);
  const requests: Record<string, any[]> = Object.fromEntries(Object.keys(scripts).map((key) => [key, []]));
  async function reply(request, { signal }: any) {
    const key = Object.keys(scripts).find((start) => request.messages[0].text.startsWith(start));
    if (key === undefined) throw new Error(`No script for: ${request.messages[0].text}`);
    signal.throwIfAborted();
    requests[key].push(request);
    const step = scripts[key].shift() ?? 'It is done.';
    if (step === HANG) await once(signal, 'abort').then(() => signal.throwIfAborted());
    const answer = await instantModel([step]).reply(request, { signal });
    return { ...answer, usage: { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, costUsd: 0.25 } };
  }
  const model = { id: 'instant', contextWindow: 100_000, takesImages: true, reply };
  const agent = createAgent(loadSettings(workspace), { model, ...options });
  const texts = (key, role) =>
    requests[key]
      .at(-1)
      .messages.filter((one) => one.role === role)
      .map(({ text }) => text);
  return {
    workspace,
    agent,
    requests,
    scripts,
    open: () => Run.start(workspace, { kind: 'chat', goal: 'test' }),
    /** The tool results, and the messages, in that run's latest request. */
    results: (key) => texts(key, 'tool'),
    told: (key) => texts(key, 'user'),
  };
}

/** Lets a test hold a step back until `open()`. */
export function gate(step: any = 'It is done.') {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, step: () => opened.then(() => step) };
}

/** A crew whose own conversation starts with "Lead". */
export function ledCrew(scripts, files = {}, options = {}) {
  const made = crew(scripts, files, options);
  const entries = () => findRun(made.workspace).entries;
  return {
    ...made,
    entries,
    chat: (more = {}) => runChat(made.agent, { ...NEVER, prompt: 'Lead.', ...more }),
    read: (name) => textAt(made.workspace, name),
    ends: () => Object.fromEntries(rosterOf(entries()).map(({ name, end }) => [name, end?.state])),
    reasonOf: (name) => laneNamed(rosterOf(entries()), name)?.end?.reason,
  };
}

/** A model behind HTTP, for the built binary, that serves many runs as `crew` does. */
export async function crewUser(scripts: Record<string, any[]>, files = {}) {
  const keyOf = (body) =>
    Object.keys(scripts).find((start) =>
      body.messages.find(({ role }) => role === 'user').content.startsWith(start),
    )!;
  const user = await chatUser([], files, {
    otherwise: (body) => scripts[keyOf(body)].shift() ?? 'It is done.',
  });
  return { ...user, requestsOf: (key) => user.model.requests.filter((body) => keyOf(body) === key) };
}
