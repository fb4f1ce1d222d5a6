import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';
import { testServers } from '../../../app/extensions/mcp.ts';
import { interruptSignal } from '../../interrupt.ts';
import { formatServers, NO_SERVERS } from '../../../view/mcp.ts';
import { print, printJson } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';

async function test(name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const settings = await openSettings({}, { mayAsk: !json });
  const servers = await testServers(settings, name, { signal: interruptSignal() });
  if (servers.length === 0) throw new MossError(Exit.usage, NO_SERVERS);
  const fine = name === undefined ? ['connected', 'disabled'] : ['connected'];
  if (servers.some(({ state }) => !fine.includes(state))) process.exitCode = Exit.failed;
  if (json) return printJson({ version: 1, servers });
  print(formatServers(servers));
  const [only] = servers;
  if (name !== undefined && only?.state === 'connected')
    print(
      harmless([`\n${only.version}`, ...only.tools.map((tool) => `  mcp__${only.name}__${tool}`)].join('\n')),
    );
}

export function define(command: Command): void {
  command
    .description('Connect to a server, or to all, and list its tools. Exits 1 if one fails.')
    .argument('[name]')
    .option('--json', 'print JSON')
    .action(test);
}
