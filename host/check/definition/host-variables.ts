// `passEnv`: variables that a check takes from the host when its job starts. Only their names are stored.
import type { Check } from '../../../shared/check/check.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { couldBeSecret, isSecretName, masksFor, secretsInText } from '../../../shared/secret-finding.ts';
import { childEnvironment, keepMasked, keepSecretsOf } from '../../../shared/secrets.ts';

/** Call before anything of the user's check is printed or stored. */
export function keepCheckSecrets(check: Check): Check {
  keepSecretsOf(check);
  keepPassedSecrets(check);
  return check;
}

function keepPassedSecrets({ passEnv = [], expect, dir }: Check): void {
  for (const name of passEnv) {
    const value = process.env[name] ?? '';
    const isSecret = couldBeSecret(value) && (isSecretName(name) || !/^[\d.]+$/.test(value));
    const own = isSecret ? [{ value, within: `${name}=${value}` }] : [];
    keepMasked(masksFor([...own, ...secretsInText(value)], [...expect, dir].join('\n')));
  }
}

/** Throws if one is missing: a workload that fails without its token has not been measured. */
export function passedVariables(check: Check): Record<string, string> {
  keepPassedSecrets(check);
  // A check file may come with a checkout, or from a model, so it cannot ask for moss's own keys.
  const available = childEnvironment();
  const pairs = (check.passEnv ?? []).map((name): [string, string] => {
    const value = available[name];
    if (value) return [name, value];
    const [problem, next] = process.env[name]
      ? ["holds one of moss's own keys, which no command is given", 'Give the workload a key of its own.']
      : ['is not set on this machine', `Set ${name}, and run it again.`];
    throw new MossError(Exit.config, `The check passes on ${name} (passEnv:), which ${problem}.`, { next });
  });
  return Object.fromEntries(pairs);
}
