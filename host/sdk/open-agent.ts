import * as z from 'zod';
import { loadSettings } from '../config/settings.ts';
import { describeHeldBack } from '../config/trust.ts';
import { MODES } from '../policy/policy.ts';
import type { Agent, AgentOptions } from './agent-types.ts';
import { callback, texts, validateOptions, workspaceAt } from './options.ts';

function validateAgentOptions(options: AgentOptions): void {
  const [text, flag] = [z.string(), z.boolean()];
  const shape = {
    workspace: text,
    model: z.union([text, z.object({})]),
    provider: text,
    baseUrl: text,
    apiKey: text,
    thinking: text,
    fallback: text,
    permissionMode: z.enum(MODES),
    readOnly: flag,
    workspaceWrite: flag,
    allow: texts,
    deny: texts,
    trustDevice: flag,
    user: z.object({ approve: callback, answer: callback }),
    plugins: z.array(z.unknown()),
    memory: z.object({ list: callback, add: callback, remove: callback }),
    observe: flag,
    onWarning: callback,
  };
  validateOptions('openAgent()', shape, options);
}

/**
 * Reads the settings and the extensions, and sends nothing. It rejects if the model, its key, a rule or a hook
 * is wrong. What a workspace could run stays off until `moss trust`. An agent needs no closing.
 */
export async function openAgent(options: AgentOptions = {}): Promise<Agent> {
  validateAgentOptions(options);
  const { model, plugins = [], onWarning } = options;
  const name = typeof model === 'string' ? model : undefined;
  const settings = loadSettings(workspaceAt(options.workspace), { ...options, model: name });
  // A program that only measures loads none of this.
  const [{ createAgent }, { publicAgent }, { modelFrom }] = await Promise.all([
    import('../app/agent/create.ts'),
    import('./handle.ts'),
    import('./supplied-model.ts'),
  ]);
  const configured = createAgent(settings, {
    ...options,
    plugins: [],
    model: typeof model === 'object' ? modelFrom(model) : undefined,
  });
  const agent = publicAgent(configured);
  for (const plugin of plugins) agent.use(plugin);
  const { problems } = await configured.extensions();
  for (const text of [...settings.warnings, describeHeldBack(settings.trust), ...problems]) {
    if (text) onWarning?.(text);
  }
  return agent;
}
