// Where an agent lives on a board. docs/board-agent.md lists what the folder holds.
import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { posix } from 'node:path';

/** Under the user's home, unless `--agent-dir` names another place. */
export const AGENT_FOLDER = '.moss-agent';

/** The lower of the limits of Linux (108) and macOS (104), less a NUL. Longer paths are cut silently. */
export const LONGEST_SOCKET_PATH = 103;

/** What `agent start` and `agent relay` print, as one line of JSON, once the agent answers. */
export interface AgentAddress {
  socket: string;
}

export function shortHash(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}

/** `hash` is the `shortHash` of the agent's file: the first 16 digits of its SHA-256. */
export function agentFile(folder: string, hash: string): string {
  return posix.join(folder, 'agents', `${hash}.cjs`);
}

/** Each version has a socket of its own, so an upgrade leaves the old agent to finish its jobs. */
export function socketPath(folder: string, hash: string, uid: number): string {
  const path = posix.join(folder, 'run', `${hash}.sock`);
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  return `/tmp/moss-${uid}-${shortHash(path)}/agent.sock`;
}

/** Whether this is a real folder that only this user can enter. Under /tmp another could have made it. */
export function isPrivate(folder: string): boolean {
  try {
    const found = lstatSync(folder);
    return found.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0;
  } catch {
    return false;
  }
}
