// What the caller of a link supplies: a way to stop it, a person to ask, and a place to show progress.
import { formatDuration, parseDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import type { TypedSecrets } from '../ssh/login.ts';
import type { Prompt } from './prompt.ts';

export const STAGES = ['reach', 'log in', 'runtime', 'agent', 'round trip', 'clock offset'] as const;
export type Stage = (typeof STAGES)[number];

export type LinkProgress =
  | { kind: 'stage'; stage: Stage; detail: string }
  | { kind: 'transfer'; what: string; doneBytes: number; totalBytes: number }
  | { kind: 'notice'; text: string };

export interface LinkOptions {
  signal?: AbortSignal;
  /** Without it nobody is asked, and a login that needs an answer is refused. */
  prompt?: Prompt;
  /** What was typed for earlier logins, so that a command which logs in again does not ask again. */
  typed?: TypedSecrets;
  onProgress?: (progress: LinkProgress) => void;
  /** Gets the whole key that each host on the way shows, before it is judged. */
  onHostKey?: (key: Buffer) => void;
}

const DEFAULT_PATIENCE = '10s';

/** How long a board may take to answer. Every other deadline of a link is a multiple of it. */
export function patienceMs(): number {
  const text = process.env.MOSS_SSH_TIMEOUT || DEFAULT_PATIENCE;
  const ms = parseDuration(text);
  if (ms) return ms;
  throw new MossError(Exit.config, `MOSS_SSH_TIMEOUT is "${text}", which is not a duration above 0.`, {
    next: 'Give it a unit, as in 30s.',
  });
}

/** Calls `onExpiry` when a stage has made no progress for too long. */
export class Deadline {
  readonly #ms: number;
  readonly #onExpiry: (waited: string) => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(ms: number, onExpiry: (waited: string) => void) {
    this.#ms = ms;
    this.#onExpiry = onExpiry;
    this.restart();
  }

  restart(): void {
    this.stop();
    this.#timer = setTimeout(() => this.#onExpiry(formatDuration(this.#ms)), this.#ms).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}

/** The board or the user said no. Dialling again cannot mend that, and could lock the account. */
export class Refusal extends MossError {
  constructor(message: string, next: string) {
    super(Exit.device, message, { next });
  }
}
