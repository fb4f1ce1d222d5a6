import type { Command } from 'commander';
import { findDeclared } from '../../../extensions/mcp/declared.ts';
import { endpointOf } from '../../../extensions/mcp/definition.ts';
import { forgetLogin } from '../../../extensions/mcp/logins.ts';
import { print } from '../../print.ts';
import { openSettings } from '../../settings.ts';

export function define(command: Command): void {
  command
    .description("Forget a server's tokens.")
    .argument('<name>')
    .action(async (typed: string) => {
      const settings = await openSettings();
      const { name, written } = findDeclared(settings, typed);
      const hadLogin = await forgetLogin(endpointOf(written, settings.workspace).url);
      print(hadLogin ? `Logged out of ${name}.` : `There was no login for ${name}.`);
    });
}
