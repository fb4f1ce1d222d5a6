import { messageOf } from '../../../shared/error.ts';

/**
 * Why a request failed. After `refused` the connection still works. `forgotten` means that the server never
 * accepted the request, which is the only case in which it may be sent again.
 */
export class Failure extends Error {
  readonly kind: 'refused' | 'lost' | 'forgotten' | 'login';

  constructor(kind: Failure['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** Node's fetch says only "fetch failed", and keeps the reason in its cause. */
export function rootMessage(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? rootMessage(error.cause) : '';
  return cause || messageOf(error);
}
