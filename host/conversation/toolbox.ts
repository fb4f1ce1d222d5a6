// The tools of one request. The list that the model is sent never changes as deferred tools come and go,
// so a provider's prompt cache holds.
import * as z from 'zod';
import { messageOf } from '../../shared/error.ts';
import type { ToolCall } from '../../shared/message.ts';
import { didYouMean } from '../../shared/spelling.ts';
import type { ToolSpec } from '../model/model.ts';
import { defineTool, type Tool, type ToolResult } from './tool.ts';

const SEARCH = 'search_tools';
const CALL = 'call_tool';
const MOST_MATCHES = 6;
const MOST_NAMES = 100;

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

function specOf({ name, description, input, parameters }: Described): ToolSpec {
  return { name, description, parameters: parameters ?? schemas.get(input) ?? schemaOf(input) };
}

function search(query: string, tools: Tool[]): Tool[] {
  const words = query.toLowerCase().match(/[\p{L}\p{N}_-]+/gu) ?? [];
  const scoreOf = ({ name, description }: Tool): number =>
    words.reduce((score, word) => {
      if (name.toLowerCase() === word) return score + 10;
      return score + 3 * +name.toLowerCase().includes(word) + +description.toLowerCase().includes(word);
    }, 0);
  return tools
    .map((tool) => ({ tool, score: scoreOf(tool) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_MATCHES)
    .map(({ tool }) => tool);
}

const searchInput = z.object({ query: z.string() });

function parseArguments(text: string): unknown {
  try {
    return text.trim() === '' ? {} : JSON.parse(text);
  } catch (error) {
    throw new Error(`The arguments are not JSON (${messageOf(error)}). Nothing ran.`, { cause: error });
  }
}

export function validate<Input>(
  tool: Pick<Tool<Input>, 'name' | 'description' | 'input'>,
  value: unknown,
): Input {
  const parsed = tool.input.safeParse(value);
  if (parsed.success) return parsed.data;
  const expected = JSON.stringify(specOf(tool).parameters);
  throw new Error(
    `Bad input for ${tool.name}. Nothing ran.\n${z.prettifyError(parsed.error)}\nIt takes ${expected}`,
  );
}

const namesOf = (tools: Tool[]): string =>
  tools
    .slice(0, MOST_NAMES)
    .map((tool) => tool.name)
    .join(', ');

function describe(query: string, deferred: Tool[]): ToolResult {
  const matches = search(query, deferred);
  if (matches.length === 0) {
    return { text: `No match. The other tools are: ${namesOf(deferred) || 'none'}.`, summary: 'no match' };
  }
  return { text: matches.map((tool) => JSON.stringify(specOf(tool))).join('\n'), summary: namesOf(matches) };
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
      run: async ({ query }) =>
        describe(query, [...deferred, ...late.filter((tool) => isGranted(tool.name))]),
    });
    this.#tools.set(SEARCH, searcher);
    const pair = isGranted(SEARCH) ? [searcher, caller] : [];
    this.specs = [...granted.filter((tool) => !tool.deferred), ...pair].map(specOf);
  }

  /** The tool that a call means, and its input as yet unchecked. A deferred tool also answers to its own name. */
  find(call: ToolCall): { tool: Tool; input: unknown } {
    const value = parseArguments(call.arguments);
    const { name, input = {} } =
      call.name === CALL ? validate(caller, value) : { name: call.name, input: value };
    const tool = this.#tools.get(name) ?? this.#late.findLast((candidate) => candidate.name === name);
    if (tool) return { tool, input };
    throw new Error(
      `There is no tool "${name}".${didYouMean(name, this.#tools.keys())} ${SEARCH} finds more.`,
    );
  }
}
