import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';
import { declaredServers, findDeclared } from '../../../extensions/mcp/declared.ts';
import { testServer } from '../../../extensions/mcp/pool.ts';
import { interruptSignal } from '../../interrupt.ts';
import { formatServers, NO_SERVERS } from '../../../view/mcp.ts';
import { print, printJson } from '../../print.ts';
import { openSettings } from '../../settings.ts';

async function test(name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const settings = await openSettings({}, { mayAsk: !json });
  const chosen = name === undefined ? declaredServers(settings) : [findDeclared(settings, name)];
  if (chosen.length === 0) throw new MossError(Exit.usage, NO_SERVERS);
  const signal = interruptSignal();
  const servers = await Promise.all(
    chosen.map((declared) => testServer(declared, settings.workspace, signal)),
  );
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
