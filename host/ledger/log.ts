// The log's format: one JSON object a line, each closed by a hash over its own bytes and the hash before it.
// Changing, dropping or reordering a line therefore breaks every hash after it.
import { createHash } from 'node:crypto';
import { maskingReplacer } from '../../shared/secrets.ts';
import type { Entry } from './events.ts';

export const LOG_FILE = 'events.jsonl';
export const LOG_FORMAT = 1;

const HASH_LENGTH = 32;
const HASH_OPENER = ',"hash":"';
const TRAILER_LENGTH = HASH_OPENER.length + HASH_LENGTH + '"}'.length;
const LINE_FEED = 0x0a;

function link(previous: string, body: string | Buffer): string {
  return createHash('sha256').update(previous).update(body).digest('hex').slice(0, HASH_LENGTH);
}

/** The first line's `previous` is the run's id, so a log cannot pose as another run's. */
export function encodeEntry(entry: Entry, previous: string): { line: string; hash: string } {
  const body = JSON.stringify(entry, maskingReplacer).slice(0, -1);
  const hash = link(previous, body);
  return { line: `${body}${HASH_OPENER}${hash}"}\n`, hash };
}

export interface Log {
  /** The entries up to the first damaged line. */
  entries: Entry[];
  /**
   * The last good line's hash, and the byte count up to its end. Later bytes with no line feed are a
   * half-written line.
   */
  hash: string;
  length: number;
  /** The number of the first whole line that does not match its hash. */
  damagedLine?: number;
}

export function decodeLog(bytes: Buffer, runId: string): Log {
  const log: Log = { entries: [], hash: runId, length: 0 };
  for (let end = bytes.indexOf(LINE_FEED); end !== -1; end = bytes.indexOf(LINE_FEED, log.length)) {
    const trailerAt = Math.max(log.length, end - TRAILER_LENGTH);
    const body = bytes.subarray(log.length, trailerAt);
    const hash = link(log.hash, body);
    if (bytes.toString('latin1', trailerAt, end) !== `${HASH_OPENER}${hash}"}`) {
      return { ...log, damagedLine: log.entries.length + 1 };
    }
    // No schema is needed: the hash shows that these are the bytes that `encodeEntry` wrote.
    log.entries.push(JSON.parse(`${body.toString()}}`));
    log.hash = hash;
    log.length = end + 1;
  }
  return log;
}
