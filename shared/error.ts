/** The exit codes that users' scripts rely on. */
export const Exit = {
  ok: 0,
  failed: 1,
  usage: 2,
  config: 3,
  providerAuth: 4,
  providerRateLimit: 5,
  provider: 6,
  unproven: 9,
  device: 10,
  interrupted: 130,
} as const;

export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** A failure that a user can act on: what failed and why, then what to do next. */
export class MossError extends Error {
  override readonly name = 'MossError';
  readonly exitCode: ExitCode;
  readonly next: string | undefined;

  constructor(exitCode: ExitCode, message: string, options: { next?: string; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.exitCode = exitCode;
    this.next = options.next;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message with its next step, for a reader that takes one piece of text: a model, a table cell. */
export function describeError(error: unknown): string {
  return error instanceof MossError && error.next
    ? `${error.message}\nNext: ${error.next}`
    : messageOf(error);
}

/** Whether a system call failed with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** Bad usage: what is wrong, and what to do instead. */
export function refuse(message: string, next?: string): never {
  throw new MossError(Exit.usage, message, { next });
}
