import { spawn } from 'node:child_process';
import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { childEnvironment } from '../../../../shared/secrets.ts';
import { findDeclared } from '../../../extensions/mcp/declared.ts';
import { endpointOf } from '../../../extensions/mcp/definition.ts';
import { testServer } from '../../../extensions/mcp/pool.ts';
import { askLine, canAsk } from '../../ask.ts';
import { interruptSignal } from '../../interrupt.ts';
import { formatServers } from '../../../view/mcp.ts';
import { note, print } from '../../print.ts';
import { openSettings } from '../../settings.ts';

const PATIENCE_MS = 600_000;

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
  const declared = findDeclared(settings, name);
  const endpoint = endpointOf(declared.written, settings.workspace);
  const { logIn } = await import('../../../extensions/mcp/login.ts');
  const signal = interruptSignal();
  const late = AbortSignal.timeout(PATIENCE_MS);
  await logIn(endpoint, {
    signal: AbortSignal.any([signal, late]),
    async visit(page, done) {
      note(`Log in to ${declared.name} at:\n\n${page}\n`);
      if (browser && (canAsk() || process.env.BROWSER)) openBrowser(page);
      if (!canAsk()) return undefined;
      note('If the browser is on another machine, its last page will not load.');
      return (await askLine("Wait here, or paste that page's address", { signal: done })) || undefined;
    },
  }).catch((error: unknown) => {
    throw late.aborted ? new MossError(Exit.failed, 'Nobody logged in within 10 minutes.') : error;
  });
  print(`Logged in to ${declared.name}.`);
  const status = await testServer(declared, settings.workspace, signal);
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
