// systeminformation adds 11 MB and spawns shells, so it runs in a process of its own: `agent inventory`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Inventory } from '../shared/generated/moss/board/v1/Inventory.ts';

const LIMIT_MS = 30_000;

export async function takeInventory(): Promise<Inventory> {
  const { stdout } = await promisify(execFile)(process.execPath, [__filename, 'inventory'], {
    timeout: LIMIT_MS,
  });
  return JSON.parse(stdout);
}
