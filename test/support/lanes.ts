// An agent in this process whose scripted model serves many runs at once, each by the first line of its task.
import { loadSettings } from '../../host/config/settings.ts';
import { Run } from '../../host/ledger/run.ts';
import { createAgent } from '../../host/sdk/agent.ts';
import { instantModel } from './chat.ts';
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
    requests[key].push(request);
    const step = scripts[key].shift() ?? 'It is done.';
    const aborted = new Promise<never>((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason)),
    );
    const replying = step === HANG ? aborted : instantModel([step]).reply(request, { signal });
    const answer: any = await Promise.race([replying, aborted]);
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
