import type { Command } from 'commander';
import { logOutOfServer } from '../../../app/extensions/mcp.ts';
import { print } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';

export function define(command: Command): void {
  command
    .description("Forget a server's tokens.")
    .argument('<name>')
    .action(async (typed: string) => {
      const { name, hadLogin } = await logOutOfServer(await openSettings(), typed);
      print(hadLogin ? `Logged out of ${name}.` : `There was no login for ${name}.`);
    });
}
