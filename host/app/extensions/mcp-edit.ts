// Adds and removes servers. The rest of each file stays as it was written.
import { join } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { MCP_FORMAT } from '../../config/checkout.ts';
import { readJsonFile, updateJsonFile } from '../../config/json-file.ts';
import { loadSettings } from '../../config/settings.ts';
import { sha256 } from '../../config/grants.ts';
import { grantTrust } from '../../config/trust.ts';
import {
  declaredServers,
  isSameServer,
  mcpFileSchema,
  plainName,
  userMcpPath,
} from '../../extensions/mcp/declared.ts';
import { endpointOf, parseEntry } from '../../extensions/mcp/definition.ts';
import { forgetLogin } from '../../extensions/mcp/logins.ts';

export const SCOPES = ['user', 'workspace'] as const;
export type ServerScope = (typeof SCOPES)[number];

type Servers = Record<string, unknown>;

const OWN_FILE = '.moss/mcp.json';
const SHARED_FILE = '.mcp.json';

function pathsOf(workspace: string, scope: ServerScope): string[] {
  return scope === 'user' ? [userMcpPath()] : [OWN_FILE, SHARED_FILE].map((file) => join(workspace, file));
}

function entryIn(path: string, name: string): unknown {
  const servers = readJsonFile(path, mcpFileSchema, MCP_FORMAT)?.mcpServers ?? {};
  return Object.entries(servers).find(([other]) => isSameServer(other, name))?.[1];
}

const holds = (path: string, name: string): boolean => entryIn(path, name) !== undefined;

function addressOf(written: unknown, workspace: string): string[] {
  try {
    return [endpointOf(written, workspace).url];
  } catch {
    // A program, or an entry that is not valid, has no login.
    return [];
  }
}

async function update(path: string, change: (servers: Servers) => Servers): Promise<void> {
  await updateJsonFile(
    path,
    mcpFileSchema,
    (file) => ({ ...(file ?? MCP_FORMAT), mcpServers: change(file?.mcpServers ?? {}) }),
    MCP_FORMAT,
  );
}

/** The user's own edit keeps a trusted workspace trusted, and makes nothing else trusted. */
async function keepingTrust(workspace: string, edit: () => Promise<void>, added?: string): Promise<void> {
  const before = loadSettings(workspace).trust;
  await edit();
  const after = loadSettings(workspace).trust;
  const accepted = new Set([added, ...before.grants.map(({ digest }) => digest)]);
  const isOwnDoing = before.heldBack.length === 0 && after.grants.every(({ digest }) => accepted.has(digest));
  if (isOwnDoing && after.heldBack.length > 0) await grantTrust(after);
}

/** Returns the file that now holds it. */
export async function addServer(
  workspace: string,
  scope: ServerScope,
  name: string,
  entry: object,
): Promise<string> {
  if (name === '' || plainName(name) !== name) {
    refuse(
      `"${name}" cannot be a server's name.`,
      'Use letters, digits, dots, dashes and single underscores.',
    );
  }
  parseEntry(entry);
  const path = scope === 'user' ? userMcpPath() : join(workspace, OWN_FILE);
  const holder = pathsOf(workspace, scope).find((each) => holds(each, name));
  if (holder !== undefined) {
    refuse(`${holder} already has a server named ${name}.`, `moss mcp remove ${name}`);
  }
  const add = (): Promise<void> => update(path, (servers) => ({ ...servers, [name]: entry }));
  await (scope === 'user'
    ? add()
    : keepingTrust(workspace, add, sha256(['MCP server', OWN_FILE, name, entry])));
  return path;
}

/** From the first scope that has it. Returns the files that held it. */
export async function removeServer(workspace: string, name: string, only?: ServerScope): Promise<string[]> {
  for (const scope of only ? [only] : SCOPES) {
    const paths = pathsOf(workspace, scope).filter((path) => holds(path, name));
    if (paths.length === 0) continue;
    const addresses = paths.flatMap((path) => addressOf(entryIn(path, name), workspace));
    const without = (servers: Servers): Servers =>
      Object.fromEntries(Object.entries(servers).filter(([other]) => !isSameServer(other, name)));
    const remove = async (): Promise<void> => {
      for (const path of paths) await update(path, without);
    };
    await (scope === 'user' ? remove() : keepingTrust(workspace, remove));
    const inUse = declaredServers(loadSettings(workspace)).flatMap(({ written }) =>
      addressOf(written, workspace),
    );
    for (const url of addresses) if (!inUse.includes(url)) await forgetLogin(url);
    return paths;
  }
  refuse(
    `No mcp.json has a server named "${name}".`,
    "Run `moss mcp list`. A plugin's server goes with its plugin.",
  );
}
