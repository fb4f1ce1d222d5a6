// What the sender and the receiver of a copy have in common.
import { getSystemErrorMap } from 'node:util';
import type { CopyEntry__Output } from '../generated/moss/board/v1/CopyEntry.ts';
import type { CopyOutcome__Output } from '../generated/moss/board/v1/CopyOutcome.ts';
import type { CopyRequest__Output } from '../generated/moss/board/v1/CopyRequest.ts';
import { fitsWildcards } from '../wildcards.ts';

export type Entry = CopyEntry__Output;
export type Outcome = CopyOutcome__Output;
export type Request = CopyRequest__Output;

export interface Side {
  isBoard: boolean;
  /** A path as the user typed it, made absolute. */
  locate: (path: string) => string;
  onProgress?: (doneBytes: number, totalBytes: number) => void;
}

/** The `parent` of a source itself. */
export const TOP = -1;
/** Both sides hold the list in memory. */
export const MOST_ENTRIES = 1_000_000;
const MOST_TOLD = 100;

/** What a copy keeps beside its files until they are whole. */
export const DRAFT = /^\.([0-9a-f]{16})(?:-[0-9a-f]{8})?\.moss-part$/;

export function where({ isBoard }: Side): string {
  return isBoard ? 'on the board' : 'on this machine';
}

/** A sentence for a failed system call. Any other error is thrown on. */
export function cannot(side: Side, verb: string, path: string, error: unknown): string {
  if (!(error instanceof Error && 'errno' in error)) throw error;
  const [, why = error.message] = getSystemErrorMap().get(Number(error.errno)) ?? [];
  return `Cannot ${verb} ${path} ${where(side)}: ${why}.`;
}

/** Few enough to fit a message and a screen. */
export function firstOf(sentences: string[]): string[] {
  const rest = sentences.length - MOST_TOLD;
  return rest > 0 ? [...sentences.slice(0, MOST_TOLD), `And ${rest} more.`] : sentences;
}

/** As in a shell, a wildcard does not stand for a leading dot. */
export function fitsName(pattern: string, name: string): boolean {
  return pattern.startsWith('.') === name.startsWith('.') && fitsWildcards(pattern, name);
}
