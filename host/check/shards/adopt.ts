// Whether the shards' check is this user's own. Only then is the merged run signed, which `moss ship` asks for:
// to sign what a folder says would let whoever wrote it run commands on the boards.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { MossError } from '../../../shared/error.ts';
import { isInside } from '../../../shared/paths.ts';
import { maskedCopy } from '../../../shared/secrets.ts';
import { loadCheck } from '../definition/file.ts';
import { withVariables } from '../definition/variables.ts';
import { ownCheck } from '../evidence/signature.ts';
import { isSameCheck } from './identity.ts';
import type { Attempt } from './read.ts';

/** A variable can hold a command or name a library, so a stranger may give only numbers, or words to known names. */
const isHarmless = ({ env }: Check, [name, value]: [string, string]): boolean =>
  /^-?[\d.]+$/.test(value) || (Object.hasOwn(env, name) && /^\w[\w.+-]*$/.test(value));

/** The workspace's file, with what `--set` gave, if that is the shard's check. */
function fromWorkspace(workspace: string, { shard }: Attempt, isSigned: boolean): Check | undefined {
  const path = resolve(workspace, shard.file ?? '');
  if (!existsSync(path) || !statSync(path).isFile()) return undefined;
  if (!isInside(realpathSync(path), realpathSync(workspace))) return undefined;
  try {
    const written = loadCheck(path);
    const { env } = maskedCopy(written);
    const set = Object.entries(shard.check.env).filter(([name, value]) => env[name] !== value);
    const swept =
      shard.plan?.kind === 'sweep' ? shard.plan.variants.flatMap((one) => Object.entries(one)) : [];
    if (!isSigned && ![...set, ...swept].every((pair) => isHarmless(written, pair))) return undefined;
    const check = withVariables(written, Object.fromEntries(set));
    return isSameCheck(maskedCopy(check), shard.check) ? check : undefined;
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}

/** `attempts` were all asked the same. The check has this workspace's paths where it can. */
export async function adoptedCheck(workspace: string, attempts: Attempt[]): Promise<Check | undefined> {
  for (const attempt of attempts) {
    const signed = await ownCheck(attempt.id, attempt.shard);
    const check = fromWorkspace(workspace, attempt, signed !== undefined) ?? signed;
    if (check) return check;
  }
  return undefined;
}
