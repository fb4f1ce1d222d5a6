import type { Command } from 'commander';
import { listServers } from '../../../app/extensions/mcp.ts';
import { formatServers, NO_SERVERS } from '../../../view/mcp.ts';
import { note, print, printJson } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';

export function define(command: Command): void {
  command
    .description('List the servers in force, without starting them.')
    .alias('ls')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const servers = listServers(await openSettings());
      if (json) printJson({ version: 1, servers });
      else if (servers.length === 0) note(NO_SERVERS);
      else print(formatServers(servers));
    });
}
