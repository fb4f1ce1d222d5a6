// A program's plugin, checked and put in moss's own terms. Its tools cannot reach the log, or claim that a check ran.
import * as z from 'zod';
import { untilAborted } from '../../shared/abort.ts';
import { messageOf, refuse } from '../../shared/error.ts';
import { HOOK_EVENTS, tryMatcher } from '../app/agent/extensions.ts';
import type { Tool as OwnTool } from '../conversation/tool.ts';
import type { Plugin as OwnPlugin } from '../extensions/plugin.ts';
import { amount, callback, label, texts, validate } from './options.ts';
import type { Plugin, Tool } from './plugin-types.ts';

function pluginSchema(): z.ZodType {
  const record = z.record(z.string(), z.unknown());
  const document = { name: label, description: z.string(), body: z.string() };
  const list = (shape: z.ZodRawShape): z.ZodType => z.array(z.strictObject(shape)).optional();
  return z.strictObject({
    name: label,
    tools: list({
      name: z.string().regex(/^[\w-]{1,64}$/, 'expected up to 64 letters, digits, _ and -'),
      description: z.string(),
      input: z.looseObject({ type: z.literal('object') }).optional(),
      readOnly: z.boolean().optional(),
      deferred: z.boolean().optional(),
      run: callback,
    }),
    hooks: list({
      event: z.enum(HOOK_EVENTS),
      matcher: z.string().optional(),
      timeoutMs: amount.optional(),
      blocking: z.boolean().optional(),
      run: callback,
    }),
    rules: list({
      name: label,
      body: z.string(),
      applies: z.union([z.enum(['always', 'mentioned']), texts]).optional(),
    }),
    skills: list(document),
    agents: list({ ...document, tools: texts.optional() }),
    mcpServers: record.optional(),
  });
}

function toolFrom(tool: Tool): OwnTool {
  const { name, description, deferred, input: parameters = { type: 'object', properties: {} } } = tool;
  const images = z.array(z.object({ mediaType: z.string(), base64: z.string() })).optional();
  const resultSchema = z.object({ text: z.string(), images, isError: z.boolean().optional() });
  return {
    name,
    description,
    deferred,
    parameters,
    input: z.fromJSONSchema(parameters),
    effects: (input) =>
      tool.readOnly ? [] : [{ kind: 'opaque', description: `calling ${name} with ${JSON.stringify(input)}` }],
    async run(input, { workspace, run, signal }) {
      const result = await untilAborted(() => tool.run(input, { workspace, runId: run.id, signal }), signal);
      const { data } = resultSchema.safeParse(typeof result === 'string' ? { text: result } : result);
      if (data) return data;
      throw new Error(`${name} ran, but returned neither a string nor { text }.`);
    },
  };
}

export function pluginFrom(plugin: Plugin): OwnPlugin {
  validate('plugin', pluginSchema(), plugin);
  const { tools, hooks, rules } = plugin;
  try {
    for (const { matcher } of hooks ?? []) tryMatcher(matcher);
    return {
      ...plugin,
      tools: tools?.map(toolFrom),
      rules: rules?.map(({ applies = 'always', ...rule }) => ({ ...rule, applies, description: '' })),
    };
  } catch (error) {
    return refuse(`The plugin "${plugin.name}" has a bad matcher or input schema: ${messageOf(error)}`);
  }
}
