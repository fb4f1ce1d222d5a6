// Servers as the model meets them: one deferred family of tools for each, named mcp__server__tool.
import * as z from 'zod';
import { describeError } from '../../../shared/error.ts';
import type { Settings } from '../../config/settings.ts';
import { shorten } from '../../conversation/output.ts';
import { defineTool, type Tool, type ToolContext } from '../../conversation/tool.ts';
import type { Run } from '../../ledger/run.ts';
import { declaredServers } from './declared.ts';
import { serverFor } from './pool.ts';
import type { RemoteTool } from './remote-tool.ts';
import type { Server } from './server.ts';

const LONGEST_DESCRIPTION = 2000;
const LONGEST_SHOWN_INPUT = 300;
const LONGEST_SUMMARY = 120;

/** The server checks the input against its own schema. */
const anyInput = z.record(z.string(), z.unknown());

const prefixOf = ({ name }: Server): string => `mcp__${name}__`;

/** It needs nothing of the server until it runs, so a call that is refused starts no program. */
function memberOf(server: Server, name: string, listed?: RemoteTool): Tool {
  return defineTool({
    name: prefixOf(server) + name,
    description: shorten(listed?.description ?? '', LONGEST_DESCRIPTION),
    input: anyInput,
    parameters: listed?.parameters,
    deferred: true,
    // A server's claim that a tool is read-only is not trusted.
    effects: (input) => [
      {
        kind: 'opaque',
        description: `calling ${name} ${shorten(JSON.stringify(input), LONGEST_SHOWN_INPUT)} on the MCP server ${server.name}`,
      },
    ],
    preview: async (input) => JSON.stringify(input, null, 2),
    async run(input, { run, signal }) {
      const onProgress = (text: string): void =>
        run.announce({ type: 'progress', text: `${server.name}: ${text}` });
      const result = await server.call(name, input, { signal, onProgress });
      const [firstLine = ''] = result.text.trimStart().split('\n', 1);
      return {
        ...result,
        summary: firstLine.length > LONGEST_SUMMARY ? `${Buffer.byteLength(result.text)} bytes` : firstLine,
      };
    },
  });
}

async function listMembers(server: Server, context: ToolContext): Promise<Tool[]> {
  if (context.confinement === 'read-only')
    throw new Error(`MCP server ${server.name}: Its tools cannot be used while the run is read-only.`);
  // Starting a server needs no approval, so it must not run a file that the model has just written.
  const rewritten = server.rewrittenFile;
  if (rewritten !== undefined) {
    const description = `starting the MCP server ${server.name}, whose ${rewritten} has just been changed`;
    await context.authorize({ kind: 'opaque', description });
  }
  return (await server.tools(context.signal)).map((tool) => memberOf(server, tool.name, tool));
}

function familyOf(server: Server): Tool {
  return defineTool({
    name: `${prefixOf(server)}*`,
    description: `The tools of the MCP server ${server.name}.`,
    input: anyInput,
    deferred: true,
    effects: () => [],
    run: async () => ({
      text: `This is not one tool. Search for "${server.name}" to see them.`,
      isError: true,
    }),
    family: {
      name: server.name,
      member: (name) => memberOf(server, name.slice(prefixOf(server).length)),
      async list(context, isNamed) {
        const { state, problem } = server.status;
        // Otherwise every search would wait for a server that has already failed.
        if (state === 'failed' && !isNamed) throw new Error(`MCP server ${server.name}: ${problem}`);
        const tools = await listMembers(server, context);
        return { tools, advice: server.instructions && shorten(server.instructions, LONGEST_DESCRIPTION) };
      },
    },
  });
}

function noticeOnce(run: Run, text: string): void {
  if (!run.entries.some((entry) => entry.type === 'notice' && entry.text === text))
    run.append({ type: 'notice', text });
}

/** Starts nothing. A bad entry, or a bad file, is a notice in the run. */
export function mcpTools(
  run: Run,
  workspace: string,
  settings: Settings,
  ofPlugins: Record<string, unknown>,
): Tool[] {
  try {
    return declaredServers(settings, ofPlugins).flatMap((declared) => {
      const server = serverFor(run, declared, workspace);
      const { state, problem } = server.status;
      if (state === 'invalid') noticeOnce(run, `The MCP server ${server.name} is skipped. ${problem}`);
      return state === 'invalid' || state === 'disabled' ? [] : familyOf(server);
    });
  } catch (error) {
    noticeOnce(run, `No MCP server is offered. ${describeError(error)}`);
    return [];
  }
}
