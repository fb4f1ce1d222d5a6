// An agent in this process, with the real settings, tools and hook commands, and a model that answers at once.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSettings } from '../../host/config/settings.ts';
import { grantTrust } from '../../host/config/trust.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { runChat } from '../../host/app/chat/answer.ts';
import { instantModel, NEVER, textAt } from './chat.ts';
import { call } from './model.ts';
import { scratch } from './scratch.ts';

export const say = (output) => `echo '${JSON.stringify(output)}'`;
export const sayOwn = (hookSpecificOutput) => say({ hookSpecificOutput });

/** A hook that appends its input to events.jsonl, where git and checkpoints do not look. */
export const RECORD = 'cat >> .moss/events.jsonl';

export function recorded(workspace) {
  const path = join(workspace, '.moss/events.jsonl');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : [];
  return lines.map((line) => JSON.parse(line));
}

export async function trustedAgent(steps, { config = {}, files = {}, ...options }: any = {}) {
  const workspace = scratch({ '.moss/config.json': JSON.stringify(config), ...files });
  await grantTrust(loadSettings(workspace).trust);
  const model = instantModel(steps);
  const agent = createAgent(loadSettings(workspace), { model, ...options });
  const notices: string[] = [];
  const listener = (event) => event.type === 'notice' && notices.push(event.text);
  const sent = (role) =>
    model.requests
      .at(-1)
      .messages.filter((message) => message.role === role)
      .map(({ text }) => text);
  return {
    agent,
    model,
    workspace,
    notices,
    ask: (prompt = 'Go.', more = {}) => runChat(agent, { ...NEVER, prompt, listener, ...more }),
    read: (name) => textAt(workspace, name),
    events: () => recorded(workspace),
    results: () => sent('tool'),
    told: () => sent('user'),
  };
}

export const touch = call('exec', { command: 'echo ran > ran.txt' });
export const write = (path) => call('write_file', { path, content: 'x\n' });
export const hooked = (hooks, steps, { config = {}, ...rest }: any = {}) =>
  trustedAgent(steps, { config: { hooks, ...config }, ...rest });
export const on = (event, command, more = {}) => ({ [event]: [{ command, ...more }] });
