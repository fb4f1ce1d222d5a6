// A check's log holds its commands, and a checkout can hold a log. This tells the user's own from another's.
import { MossError } from '../../shared/error.ts';
import { signatureOf, userKey } from '../config/user-key.ts';
import type { Round } from '../ledger/events/check.ts';

/** Undefined where no key can be kept. Such a check runs, and can be collected, but is not started again. */
export async function originOf(
  runId: string,
  { check, devices }: Pick<Round, 'check' | 'devices'>,
): Promise<string | undefined> {
  try {
    return signatureOf(await userKey(), [runId, devices, check]);
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}
