// Signs a check. A log holds commands and could come with a checkout, so moss reruns only those that this user signed.
import type { Check } from '../../../shared/check/check.ts';
import { MossError } from '../../../shared/error.ts';
import { SECRET_MASK } from '../../../shared/secrets.ts';
import { signatureOf, userKey } from '../../config/user-key.ts';
import type { Round } from '../../ledger/events/check.ts';
import type { Plan } from '../../ledger/events/plan.ts';
import { keepCheckSecrets } from '../definition/host-variables.ts';

type Signed = Pick<Round, 'check' | 'devices' | 'origin'> & { plan?: Plan };

/** Undefined where no key can be kept. Such a check runs, and can be collected, but is not started again. */
export async function originOf(runId: string, { check, devices, plan }: Signed): Promise<string | undefined> {
  try {
    return signatureOf(await userKey(), [runId, devices, check, ...(plan ? [plan] : [])]);
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}

/**
 * The log holds a check without its secrets. They are read from its file, if the signature shows that it is the
 * same check.
 */
export async function ownCheck(runId: string, round: Signed): Promise<Check | undefined> {
  const isSigned = async (check: Check): Promise<boolean> =>
    round.origin !== undefined && round.origin === (await originOf(runId, { ...round, check }));
  if (await isSigned(round.check)) return keepCheckSecrets(round.check);
  if (round.check.file === undefined || !lacksSecrets(round.check)) return undefined;
  const { loadCheck } = await import('../definition/file.ts');
  try {
    const written = loadCheck(round.check.file);
    // What --set gave is only in the log.
    const set = Object.entries(round.check.env).filter(([, value]) => !value.includes(SECRET_MASK));
    const { sealed } = round.check;
    const check = {
      ...written,
      env: { ...written.env, ...Object.fromEntries(set) },
      ...(sealed && { sealed }),
    };
    return (await isSigned(check)) ? check : undefined;
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}

export const lacksSecrets = (check: Check): boolean => JSON.stringify(check).includes(SECRET_MASK);
