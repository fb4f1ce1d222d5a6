import type { Duplex } from 'node:stream';
import { Exit, MossError } from '../../../shared/error.ts';

/** A way to reach one board's agent: inside SSH, or straight to a socket on this machine. */
export interface Transport {
  /**
   * A new byte stream to the agent, redialling and restarting the agent as needed. A Board holds one for
   * gRPC and one more for each raw channel. Rejects with a LinkError if trying again may help, and with any
   * other MossError if it will not (a refused login, a changed host key).
   */
  open(): Promise<Duplex>;
  /** Also ends an `open` that is under way. */
  close(): void | Promise<void>;
  /** The environment that jobs start from, where it is not the agent's own. */
  environment?(): Record<string, string>;
  /** Where another process makes the gRPC calls, as the holder of links does. */
  calls?(): Promise<Calls | undefined>;
  /** A terminal on the board, from its SSH server and not from the agent. `local` has none. */
  terminal?(request: TerminalRequest): Promise<Terminal>;
}

/** gRPC calls, with their messages as bytes. A Board's methods of the same names say what each does. */
export interface Calls {
  upload(path: string, requests: AsyncIterable<Buffer>, signal?: AbortSignal): Promise<Buffer>;
  stream(path: string, request: Buffer, signal?: AbortSignal): AsyncIterable<Buffer>;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface TerminalRequest extends TerminalSize {
  /** The value of TERM on the board. */
  term: string;
  /** Default: the user's login shell. */
  command?: string;
}

/** `signal` is a name such as SIGKILL. */
export type TerminalExit = { code: number } | { signal: string };

export interface Terminal {
  /** Keys go in, and the screen's bytes come out. Destroying it hangs up. */
  stream: Duplex;
  resize(size: TerminalSize): void;
  /** Rejects with a LinkError if the terminal closes with no status. Output may still be unread in `stream`. */
  exit: Promise<TerminalExit>;
}

/** The board cannot be reached just now. Its jobs run on, and a later call dials again. */
export class LinkError extends MossError {
  constructor(message: string, options: { next?: string; cause?: unknown } = {}) {
    super(Exit.device, message, options);
  }
}

export function lostLink(id: string, cause?: unknown): LinkError {
  return new LinkError(`The link to ${id} was lost.`, { next: `moss device test ${id}`, cause });
}

export function closedLink(id: string): MossError {
  return new MossError(Exit.device, `The link to ${id} has been closed.`);
}

/** The board is up and its agent takes a connection, but says nothing on it. */
export class SilentAgent extends LinkError {
  constructor(id: string) {
    super(`The agent on ${id} does not answer. To end it and its jobs: moss device stop ${id}`);
  }
}
