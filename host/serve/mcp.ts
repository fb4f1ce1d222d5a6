// moss as an MCP server on standard input and output.
import { once } from 'node:events';
import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { maskedCopy, maskSecrets } from '../../shared/secrets.ts';
import { VERSION } from '../../shared/version.ts';
import type { ClientCalls } from '../app/mcp-client/calls.ts';
import type { Listener } from '../ledger/events.ts';

const INSTRUCTIONS = `moss deploys code to robots and edge boards, runs it there, and judges figures taken on the board.
Use device_measure to learn whether code meets its targets. Only its PASS shows that it does: INCONCLUSIVE is not a pass, and a verdict is of the files as they were when it ran.
A check that you define is recorded as the model's, so say so when you report its verdict.
Commands that could damage a board or move a robot are refused unless the user has allowed them. Tell the user; do not look for another way.`;

const READERS = /^(device_(list|probe|file_read|file_list|job_logs|job_wait)|run_\w+)$/;
/** Clients give up on a call that is silent for a minute, and a check often takes longer. */
const HEARTBEAT_MS = 2000;

async function answer(
  calls: ClientCalls,
  { name, arguments: input = {} }: { name: string; arguments?: Record<string, unknown> },
  { mcpReq }: ServerContext,
): Promise<CallToolResult> {
  const progressToken = mcpReq._meta?.progressToken;
  let message = name;
  let progress = 0;
  const listener: Listener = (event) => {
    if (event.type === 'progress') message = event.text;
    if (event.type === 'measuring') message = `${event.device}: ${event.stage}`;
  };
  const beat = (): void => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message: maskSecrets(message) };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
  beat();
  const timer = setInterval(beat, HEARTBEAT_MS);
  try {
    const { text, isError, record } = maskedCopy(await calls.call(name, input, mcpReq.signal, listener));
    return { content: [{ type: 'text', text }], isError, structuredContent: record && { ...record, text } };
  } finally {
    clearInterval(timer);
  }
}

function createServer(calls: ClientCalls): McpServer {
  const mcp = new McpServer({ name: 'moss', version: VERSION }, { instructions: INSTRUCTIONS });
  // The SDK's own registry would turn bad input away before the ledger hears of the call.
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler('tools/list', () => ({
    tools: calls.offered.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: { ...parameters, type: 'object' as const },
      annotations: { readOnlyHint: READERS.test(name) },
    })),
  }));
  server.setRequestHandler('tools/call', ({ params }, context) => answer(calls, params, context));
  return mcp;
}

/** The SDK closes it when input ends, when output breaks, and at a message past its limit. */
class Pipes extends StdioServerTransport {
  readonly closed = new AbortController();

  override close(): Promise<void> {
    this.closed.abort();
    return super.close();
  }
}

/** Resolves when the client has left or `signal` aborts, and what it left running has been stopped. */
export async function serveMcp(calls: ClientCalls, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const transport = new Pipes();
  const handle = serveStdio(() => createServer(calls), { transport });
  await Promise.race([transport.closed.signal, signal].map((either) => once(either, 'abort')));
  await calls.close();
  await handle.close();
  process.stdin.destroy();
}
