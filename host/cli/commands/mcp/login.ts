import { spawn } from 'node:child_process';
import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { childEnvironment } from '../../../../shared/secrets.ts';
import { logInToServer } from '../../../app/extensions/mcp.ts';
import { askLine, canAsk } from '../../ask.ts';
import { interruptSignal } from '../../interrupt.ts';
import { formatServers } from '../../../view/mcp.ts';
import { note, print } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';

/** The address is on the screen too, so a machine without a browser loses nothing. */
function openBrowser(page: string): void {
  const usual = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] }[
    String(process.platform)
  ];
  const [program = 'xdg-open', ...args] = process.env.BROWSER ? [process.env.BROWSER] : (usual ?? []);
  spawn(program, [...args, page], { stdio: 'ignore', detached: true, env: childEnvironment() })
    .on('error', () => {})
    .unref();
}

async function login(name: string, { browser }: { browser: boolean }): Promise<void> {
  const settings = await openSettings({}, { mayAsk: true });
  const status = await logInToServer(settings, name, {
    signal: interruptSignal(),
    async visit(server, page, done) {
      note(`Log in to ${server} at:\n\n${page}\n`);
      if (browser && (canAsk() || process.env.BROWSER)) openBrowser(page);
      if (!canAsk()) return undefined;
      note('If the browser is on another machine, its last page will not load.');
      return (await askLine("Wait here, or paste that page's address", { signal: done })) || undefined;
    },
  });
  print(`Logged in to ${status.name}.`);
  print(formatServers([status]));
  if (status.state !== 'connected') process.exitCode = Exit.failed;
}

export function define(command: Command): void {
  command
    .description('Log in to a server with OAuth, in a browser.')
    .argument('<name>')
    .option('--no-browser', 'only print the address')
    .action(login);
}
