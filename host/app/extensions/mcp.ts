// The MCP servers that the settings declare: how they stand, and logging in to them.
import { Exit, MossError } from '../../../shared/error.ts';
import type { Settings } from '../../config/settings.ts';
import { declaredServers, findDeclared } from '../../extensions/mcp/declared.ts';
import { endpointOf } from '../../extensions/mcp/definition.ts';
import type { logIn } from '../../extensions/mcp/login.ts';
import { forgetLogin } from '../../extensions/mcp/logins.ts';
import { testServer } from '../../extensions/mcp/pool.ts';
import type { ServerStatus } from '../../extensions/mcp/server.ts';
import type { Context } from '../context.ts';

export { mcpStatus as listServers } from '../../extensions/mcp/pool.ts';

const LOGIN_PATIENCE_MS = 600_000;

/** Connects to one server, or to all, and lists their tools. */
export function testServers(
  settings: Settings,
  name: string | undefined,
  { signal }: Context,
): Promise<ServerStatus[]> {
  const chosen = name === undefined ? declaredServers(settings) : [findDeclared(settings, name)];
  return Promise.all(chosen.map((declared) => testServer(declared, settings.workspace, signal)));
}

type Visit = Parameters<typeof logIn>[1]['visit'];

/** Logs in with OAuth, and then tests the server. `visit` takes the user to the login page. */
export async function logInToServer(
  settings: Settings,
  name: string,
  { signal, visit }: Context & { visit: (server: string, ...page: Parameters<Visit>) => ReturnType<Visit> },
): Promise<ServerStatus> {
  const declared = findDeclared(settings, name);
  const endpoint = endpointOf(declared.written, settings.workspace);
  const oauth = await import('../../extensions/mcp/login.ts');
  const late = AbortSignal.timeout(LOGIN_PATIENCE_MS);
  await oauth
    .logIn(endpoint, {
      signal: AbortSignal.any([signal, late]),
      visit: (...page) => visit(declared.name, ...page),
    })
    .catch((error: unknown) => {
      throw late.aborted ? new MossError(Exit.failed, 'Nobody logged in within 10 minutes.') : error;
    });
  return testServer(declared, settings.workspace, signal);
}

export async function logOutOfServer(
  settings: Settings,
  typed: string,
): Promise<{ name: string; hadLogin: boolean }> {
  const { name, written } = findDeclared(settings, typed);
  return { name, hadLogin: await forgetLogin(endpointOf(written, settings.workspace).url) };
}

/** Of servers with the same name, whose is used. */
export function scopeInForce(settings: Settings, name: string): string {
  return findDeclared(settings, name).scope;
}
