// Single files on a board. A relative path, or `~/`, starts at the login's home. A file that is missing or
// forbidden rejects with exit code 1.
import { isUtf8 } from 'node:buffer';
import { refuse } from '../../../shared/error.ts';
import type { DiskListing__Output } from '../../../shared/generated/moss/board/v1/DiskListing.ts';
import { Disk, MOST_FILE_BYTES } from '../../../shared/probe-wire.ts';
import { formatBytes } from '../../../shared/size.ts';
import type { Board, CallOptions } from '../link/board.ts';

const DEFAULT_READ_BYTES = 256_000;

export type BoardListing = DiskListing__Output;

export interface BoardFile {
  /** Absolute, with links followed. */
  path: string;
  /** As the file system states it, which means nothing under /proc and /sys. */
  size: number;
  /** More follows what was read. */
  truncated: boolean;
  /** `base64` where the bytes are not text. */
  encoding: 'utf8' | 'base64';
  content: string;
}

/** A cut may fall inside a character. A device tree's strings end in a NUL, and are text all the same. */
function asText(data: Buffer, isCut: boolean): string | undefined {
  const ends = isCut ? [0, 1, 2, 3] : [data.at(-1) === 0 && data.length > 1 ? 1 : 0];
  const whole = ends.map((less) => data.subarray(0, data.length - less)).find((bytes) => isUtf8(bytes));
  return whole?.includes(0) ? undefined : whole?.toString();
}

export async function readBoardFile(
  board: Board,
  path: string,
  options: CallOptions & { offset?: number; maxBytes?: number } = {},
): Promise<BoardFile> {
  const { offset = 0, maxBytes = DEFAULT_READ_BYTES } = options;
  const request = { path, offset, maxBytes: Math.min(maxBytes, MOST_FILE_BYTES) };
  const { data, ...file } = await board.call(Disk.Read, request, options);
  const text = asText(data, file.truncated);
  if (text === undefined) return { ...file, encoding: 'base64', content: data.toString('base64') };
  return { ...file, encoding: 'utf8', content: text };
}

export function listBoardFolder(
  board: Board,
  path: string,
  options: CallOptions = {},
): Promise<BoardListing> {
  return board.call(Disk.List, { path }, options);
}

/** Replaces the file whole, keeping its mode and making missing folders. Gives the path that was written. */
export async function writeBoardFile(
  board: Board,
  path: string,
  content: string | Uint8Array,
  options: CallOptions = {},
): Promise<{ path: string; kept: string }> {
  const data = Buffer.from(content);
  if (data.length > MOST_FILE_BYTES) {
    refuse(`One write takes up to ${formatBytes(MOST_FILE_BYTES)}.`, 'Deploy the file instead.');
  }
  return board.call(Disk.Write, { path, data }, options);
}

/** The absolute path that a read or write would reach, links followed: what a permission should be about. */
export async function resolveBoardPath(
  board: Board,
  path: string,
  options: CallOptions = {},
): Promise<string> {
  return (await board.call(Disk.Resolve, { path }, options)).path;
}
