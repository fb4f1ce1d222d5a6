// Which servers are in force: the user's, a trusted workspace's, and those of plugins.
import { join } from 'node:path';
import * as z from 'zod';
import { Exit, MossError } from '../../../shared/error.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { MCP_FORMAT } from '../../config/checkout.ts';
import { configDir } from '../../config/folder.ts';
import { readJsonFile } from '../../config/json-file.ts';
import type { Settings } from '../../config/settings.ts';
import { pluginServers } from '../load.ts';

export const mcpFileSchema = z.looseObject({ mcpServers: z.record(z.string(), z.unknown()).optional() });

export interface Declared {
  /** As it stands in its tools' names. */
  name: string;
  scope: 'user' | 'workspace' | 'plugin';
  written: unknown;
}

export function userMcpPath(): string {
  return join(configDir(), 'mcp.json');
}

/** Two underscores part the server's name from the tool's, so that no rule for one server fits another. */
export function plainName(name: string): string {
  return name.replaceAll(/[^\p{L}\p{N}.-]+/gu, '_').replaceAll(/^_|_$/g, '');
}

export function isSameServer(a: string, b: string): boolean {
  return plainName(a).toLowerCase() === plainName(b).toLowerCase();
}

/** The user's servers come first, so that a checkout cannot replace one that the user's rules allow. */
export function declaredServers(settings: Settings, ofPlugins = pluginServers(settings)): Declared[] {
  const scopes = [
    ['user', readJsonFile(userMcpPath(), mcpFileSchema, MCP_FORMAT)?.mcpServers ?? {}],
    ['workspace', settings.mcpServers],
    ['plugin', ofPlugins],
  ] as const;
  return scopes
    .flatMap(([scope, servers]) =>
      Object.entries(servers).map(([name, written]) => ({ name: plainName(name), scope, written })),
    )
    .filter(({ name }, index, all) => all.findIndex((other) => isSameServer(other.name, name)) === index);
}

export function findDeclared(settings: Settings, name: string): Declared {
  const all = declaredServers(settings);
  const found = all.find((server) => isSameServer(server.name, name));
  if (found) return found;
  const names = all.map((server) => server.name);
  const isHeldBack = settings.trust.heldBack.some(({ kind }) => kind === 'MCP server');
  throw new MossError(Exit.usage, `No MCP server named "${name}" is in force.${didYouMean(name, names)}`, {
    next: isHeldBack ? "moss trust, if it is one of this workspace's" : 'moss mcp list',
  });
}
