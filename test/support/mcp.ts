// MCP servers for tests: the official reference server, and a small one that misbehaves to order.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './moss.ts';
import { scratch } from './scratch.ts';

export const REFERENCE = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist');
export const referenceEntry = (rest = {}) => ({
  command: process.execPath,
  args: [join(REFERENCE, 'index.js')],
  ...rest,
});

const SMALL = `
const { appendFileSync } = require('node:fs');
const [mode, pids] = process.argv.slice(2);
appendFileSync(pids, process.pid + '\\n');
if (mode === 'dead') console.error('libfoo.so is missing'), process.exit(3);
if (mode === 'stubborn') process.on('SIGTERM', () => {}), setInterval(() => {}, 1000);
console.log('a log line gone astray');
const names = ['count', 'crash', 'hang', 'grow', 'odd name'];
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
let count = 0;
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params = {} } = JSON.parse(line);
  if (mode === 'silent') return;
  if (method === 'initialize') {
    const serverInfo = { name: 'small', version: '1' };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === 'tools/list') {
    const at = Number(params.cursor ?? 0);
    const tools = names.slice(at, at + 2).map((name) => ({ name, inputSchema: { type: 'object' } }));
    send({ id, result: { tools, nextCursor: at + 2 < names.length ? String(at + 2) : undefined } });
  } else if (method === 'tools/call') {
    if (params.name === 'crash') console.error('out of memory'), process.exit(1);
    if (params.name === 'hang') return appendFileSync(pids + '.hanging', '');
    if (params.name === 'grow') names.push('grown');
    send({ id, result: { content: [{ type: 'text', text: params.name + ' ' + ++count }] } });
  }
});
`;

/** It lists two tools to a page. `pids()` has one number for each time that it was started. */
export function smallServer(mode: 'plain' | 'dead' | 'silent' | 'stubborn' = 'plain', rest = {}) {
  const folder = scratch({ 'server.cjs': SMALL });
  const script = join(folder, 'server.cjs');
  const log = join(folder, 'pids');
  // Behind a shell, as under npx, the process that moss starts is not the server.
  const args = ['-c', '"$@"; exit $?', 'sh', process.execPath, script, mode, log];
  return {
    script,
    entry: { command: 'sh', args, ...rest },
    pids: () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number) : []),
    isHanging: () => existsSync(`${log}.hanging`),
  };
}
