// How MCP servers stand, for a terminal.
import { plural } from '../../shared/text.ts';
import type { ServerStatus } from '../extensions/mcp/server.ts';
import { paint, type Style } from './colour.ts';
import { formatTable } from './table.ts';

const STYLES: Record<ServerStatus['state'], Style> = {
  idle: 'reset',
  starting: 'reset',
  connected: 'green',
  disabled: 'dim',
  'needs login': 'yellow',
  failed: 'red',
  invalid: 'red',
};

export const NO_SERVERS = 'No MCP server is in force. Add one: moss mcp add NAME -- COMMAND';

export function describeState({ state, tools }: ServerStatus): string {
  if (state === 'idle') return 'starts when used';
  return state === 'connected' ? `connected, ${plural(tools.length, 'tool')}` : state;
}

export function formatServers(servers: ServerStatus[]): string {
  const rows = servers.map((server) => [
    server.name,
    server.scope,
    server.target,
    { text: describeState(server), style: STYLES[server.state] },
  ]);
  const problems = servers.flatMap(({ name, problem, next }) =>
    problem === undefined ? [] : paint('reset', `\n${name}: ${problem}${next ? `\nNext: ${next}` : ''}`),
  );
  return [formatTable(['NAME', 'FROM', 'SERVER', 'STATE'], rows), ...problems].join('\n');
}
