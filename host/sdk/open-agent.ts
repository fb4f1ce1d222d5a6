import * as z from 'zod';
import { MODES } from '../app/agent/policy.ts';
import type { Agent, AgentOptions } from './agent-types.ts';
import { callback, texts, validateOptions, workspaceAt, count, validate } from './options.ts';
import { memoryFrom } from './supplied-memory.ts';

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
    memory: z.object({ list: callback, search: callback.optional() }),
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
  const { model, plugins = [] } = options;
  if (typeof model === 'object')
    validate(
      'model',
      z.object({ id: z.string().min(1), contextWindow: count.optional(), reply: callback }),
      model,
    );
  const workspace = workspaceAt(options.workspace);
  // A program that only measures loads none of this.
  const [{ loadAgent }, { modelFrom }, { publicAgent }, { pluginFrom }] = await Promise.all([
    import('../app/agent/create.ts'),
    import('../app/agent/supplied-model.ts'),
    import('./agent.ts'),
    import('./supplied-plugin.ts'),
  ]);
  const flags = { ...options, model: typeof model === 'string' ? model : undefined };
  const own = {
    plugins: plugins.map(pluginFrom),
    memory: options.memory && memoryFrom(options.memory),
    model: typeof model === 'object' ? modelFrom(model) : undefined,
  };
  return publicAgent(await loadAgent(workspace, flags, { ...options, ...own }));
}
