// Servers belong to runs and not to conversations: a goal opens a conversation for each stretch of work, and a
// child run has its own. Those in one folder share a server, which ends with the last of them.
import { messageOf } from '../../../shared/error.ts';
import type { Settings } from '../../config/settings.ts';
import type { Run } from '../../ledger/run.ts';
import { type Declared, declaredServers } from './declared.ts';
import { Server, type ServerStatus } from './server.ts';

const held = new Map<string, { server: Server; runs: Set<Run> }>();

const keyOf = (declared: Declared, workspace: string): string => JSON.stringify([workspace, declared]);

export function serverFor(run: Run, declared: Declared, workspace: string): Server {
  const key = keyOf(declared, workspace);
  const holding = held.get(key) ?? { server: new Server(declared, workspace), runs: new Set() };
  const { server, runs } = holding;
  held.set(key, holding);
  if (runs.has(run)) return server;
  runs.add(run);
  run.onClose(() => {
    runs.delete(run);
    if (runs.size > 0) return;
    held.delete(key);
    void server.close();
  });
  return server;
}

/** How each server in force stands in this process. It starts none. */
export function mcpStatus(settings: Settings, ofPlugins?: Record<string, unknown>): ServerStatus[] {
  const { workspace } = settings;
  return declaredServers(settings, ofPlugins).map(
    (declared) => (held.get(keyOf(declared, workspace))?.server ?? new Server(declared, workspace)).status,
  );
}

/** Connects and lists its tools. A server that an open run holds stays connected. */
export async function testServer(
  declared: Declared,
  workspace: string,
  signal: AbortSignal,
): Promise<ServerStatus> {
  const shared = held.get(keyOf(declared, workspace))?.server;
  const server = shared ?? new Server(declared, workspace);
  try {
    await server.tools(signal);
    return server.status;
  } catch (error) {
    signal.throwIfAborted();
    const { status } = server;
    return status.state === 'connected' ? { ...status, state: 'failed', problem: messageOf(error) } : status;
  } finally {
    if (!shared) await server.close();
  }
}
