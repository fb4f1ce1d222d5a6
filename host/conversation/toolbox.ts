// The tools of one request. The list that the model is sent never changes as deferred tools come and go,
// so a provider's prompt cache holds.
import * as z from 'zod';
import { messageOf } from '../../shared/error.ts';
import type { ToolCall } from '../../shared/message.ts';
import { didYouMean } from '../../shared/spelling.ts';
import type { ToolSpec } from '../model/model.ts';
import { badInput, unknownArguments } from './arguments.ts';
import { mendArguments, toolMeant } from './slips.ts';
import { type ToolSearchResult, namesOf, prefixOf, searchTools } from './tool-search.ts';
import { defineTool, type Tool, type ToolResult } from './tool.ts';

const SEARCH = 'search_tools';
const CALL = 'call_tool';

const callInput = z.object({ name: z.string(), input: z.record(z.string(), z.unknown()).optional() });

type Described = Pick<Tool, 'name' | 'description' | 'input' | 'parameters'>;

const schemas = new WeakMap<z.ZodType, Record<string, unknown>>();

function schemaOf(input: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    // The bounds of a safe integer tell a model nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  schemas.set(input, schema);
  return schema;
}

export function specOf({ name, description, input, parameters }: Described): ToolSpec {
  return { name, description, parameters: parameters ?? schemas.get(input) ?? schemaOf(input) };
}

const searchInput = z.object({ query: z.string() });

function parseArguments(text: string): unknown {
  try {
    return text.trim() === '' ? {} : JSON.parse(text);
  } catch (error) {
    throw new Error(`The arguments are not JSON (${messageOf(error)}). Nothing ran.`, { cause: error });
  }
}

export const mended = (tool: Described, value: unknown): unknown =>
  mendArguments(specOf(tool).parameters, value);

/** Every call passes here, whoever made it and whoever defined the tool. */
export function validate<Input>(tool: Pick<Tool<Input>, keyof Described>, value: unknown): Input {
  const { parameters } = specOf(tool);
  const unknown = unknownArguments(parameters, value);
  const parsed = tool.input.safeParse(value);
  if (parsed.success && unknown === undefined) return parsed.data;
  const why = [unknown, parsed.error && z.prettifyError(parsed.error)].filter(Boolean).join('\n');
  throw new Error(badInput(tool.name, parameters, why));
}

function describe({ matches, tools, notes }: ToolSearchResult): ToolResult {
  const found =
    matches.length === 0
      ? [`No match. The other tools are: ${namesOf(tools) || 'none'}.`]
      : matches.map((tool) => JSON.stringify(specOf(tool)));
  return { text: [...found, ...notes].join('\n'), summary: namesOf(matches) || 'no match' };
}

const caller = {
  name: CALL,
  description: `Call a tool that ${SEARCH} described.`,
  input: callInput,
  // Spelled out, because some providers refuse the keywords that describe an open record.
  parameters: {
    type: 'object',
    properties: { name: { type: 'string' }, input: { type: 'object' } },
    required: ['name'],
  },
};

export class Toolbox {
  readonly specs: ToolSpec[];
  readonly #tools: Map<string, Tool>;
  readonly #late: Tool[];

  /**
   * Of two `tools` with one name, the later wins. `late` may grow at any time, and replaces none of them.
   * A tool that is not granted is not shown, and a call to it still reaches the policy.
   */
  constructor(tools: Tool[], late: Tool[], isGranted: (name: string) => boolean) {
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.#late = late;
    const granted = [...this.#tools.values()].filter((tool) => isGranted(tool.name));
    const deferred = granted.filter((tool) => tool.deferred);
    const searcher = defineTool({
      name: SEARCH,
      description: `Look up more tools by name or keyword, and get their inputs. Among them: ${namesOf(deferred) || 'none yet'}.`,
      input: searchInput,
      effects: () => [],
      run: async ({ query }, context) => {
        const all = [...this.#tools.values()].filter((tool) => tool.deferred);
        return describe(await searchTools(query, [...all, ...late], isGranted, context));
      },
    });
    this.#tools.set(SEARCH, searcher);
    const pair = isGranted(SEARCH) ? [searcher, caller] : [];
    this.specs = [...granted.filter((tool) => !tool.deferred), ...pair].map(specOf);
  }

  /** The tool that a call means, and its input, mended but unchecked. A deferred tool also answers to its own name. */
  find(call: ToolCall): { tool: Tool; input: unknown } {
    const value = parseArguments(call.arguments);
    const { name, input = {} } =
      call.name === CALL ? validate(caller, mended(caller, value)) : { name: call.name, input: value };
    const tool =
      this.#tools.get(name) ??
      this.#late.findLast((candidate) => candidate.name === name) ??
      this.#member(name) ??
      this.#tools.get(toolMeant(name, [...this.#tools.keys()]) ?? name);
    if (tool) return { tool, input: mended(tool, input) };
    throw new Error(
      `There is no tool "${name}".${didYouMean(name, this.#tools.keys())} ${SEARCH} finds more.`,
    );
  }

  #member(name: string): Tool | undefined {
    return [...this.#tools.values()]
      .find((tool) => tool.family && name.startsWith(prefixOf(tool)))
      ?.family?.member(name);
  }
}
