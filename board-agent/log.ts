import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pino, type Logger } from 'pino';

const LONGEST_BYTES = 2 ** 20;

/** agent.log, and one older file beside it. */
export function openLog(folder: string, hash: string): Logger {
  const path = join(folder, 'agent.log');
  function write(line: string): void {
    try {
      appendFileSync(path, line, { mode: 0o600 });
      if (statSync(path).size > LONGEST_BYTES) renameSync(path, `${path}.1`);
    } catch {
      // A full disk must not stop the agent from saying that the disk is full.
    }
  }
  return pino({ base: { pid: process.pid, hash } }, { write });
}
