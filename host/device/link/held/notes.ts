// What a command and the holder say to each other. Each connection carries one request, and the command hangs
// up. Both ends are one build of moss, except in `list` and `close`, whose form every version must keep.
import { Exit, type ExitCode, messageOf, MossError } from '../../../../shared/error.ts';
import type { Device } from '../../registry/device.ts';
import type { StageSpec } from '../../ssh/stage.ts';
import { type LinkProgress, Refusal } from '../link.ts';
import { LinkError, SilentAgent } from '../transport.ts';
import type { TerminalExit, TerminalRequest, TerminalSize } from '../transport.ts';

/** A command shows this often that it is alive, and the holder answers. */
export const BEAT_MS = 5000;

export interface LeaseRequest {
  type: 'lease';
  /** A name from the list, or the entry that the command began with. */
  device: string | Device;
  /** For this login alone: the ssh-agent's socket, and what a ProxyCommand gets. */
  env: NodeJS.ProcessEnv;
  holdMs: number;
  canAsk: boolean;
  needsAgent: boolean;
  isThorough: boolean;
}

export type Work =
  | { type: 'upload' | 'stream'; path: string }
  | { type: 'open' }
  | { type: 'terminal'; request: TerminalRequest }
  | { type: 'stage'; spec: Omit<StageSpec, 'input' | 'onSent'> };

export interface Question {
  /** `variable` asks for the value of the variable that `text` names. */
  kind: 'line' | 'secret' | 'variable';
  text: string;
}

export interface HeldLinkState {
  device: string;
  address: string;
  /** `down` has lost its connection, and still knows what was typed to log in. */
  state: 'in use' | 'idle' | 'down';
  commands: number;
  /** Null while a command uses it. */
  endsInMs: number | null;
  pid: number;
}

interface Failure {
  type: 'failed';
  kind: 'silent' | 'link' | 'refusal' | 'other';
  exitCode: ExitCode;
  message: string;
  next?: string;
}

export type FromCommand =
  | LeaseRequest
  | (Work & { lease: number })
  | { type: 'list' | 'close'; device?: string }
  | { type: 'answer'; question: number; text: string | undefined }
  | { type: 'resize'; size: TerminalSize }
  | { type: 'beat' | 'end' };

export type FromHolder =
  | { type: 'leased'; lease: number; device: Device; usedPassword: boolean; secretVariables: string[] }
  | ({ type: 'question'; question: number } & Question)
  | { type: 'withdrawn'; question: number }
  | { type: 'progress'; progress: LinkProgress }
  | { type: 'exit'; exit: TerminalExit }
  | { type: 'report'; facts: Record<string, string[]> }
  | { type: 'links'; version: 1; links: HeldLinkState[] }
  /** `declined`: this login needs the command's own folder or terminal. */
  | { type: 'beat' | 'declined' | 'opened' | 'end' | 'closed' }
  | Failure;

export function failureOf(error: unknown): Failure {
  const { exitCode = Exit.device, next } = error instanceof MossError ? error : {};
  let kind: Failure['kind'] = error instanceof Refusal ? 'refusal' : 'other';
  if (error instanceof LinkError) kind = error instanceof SilentAgent ? 'silent' : 'link';
  return { type: 'failed', kind, exitCode, message: messageOf(error), next };
}

export function errorOf({ kind, exitCode, message, next }: Failure, id: string): MossError {
  if (kind === 'silent') return new SilentAgent(id);
  if (kind === 'link') return new LinkError(message, { next });
  return kind === 'refusal' ? new Refusal(message, next ?? '') : new MossError(exitCode, message, { next });
}
