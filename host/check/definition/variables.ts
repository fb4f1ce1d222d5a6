import type { Check } from '../../../shared/check/check.ts';
import { VARIABLE } from '../../../shared/check/schema.ts';
import { refuse } from '../../../shared/error.ts';
import { keepCheckSecrets } from './host-variables.ts';

/** The check with these variables over its `env:`. */
export function withVariables(check: Check, set: Record<string, string | number> = {}): Check {
  const pairs = Object.entries(set).map(([name, value]): [string, string] => [name, String(value)]);
  for (const [name, value] of pairs) {
    if (!VARIABLE.test(name) || name === '__proto__')
      refuse(`"${name.slice(0, 60)}" is not the name of a variable.`, 'Use letters, digits and _.');
    if (value.includes('\0')) refuse(`The value of ${name} holds a NUL character.`);
    // Every variant would be the same build, under another name.
    if (new RegExp(`\\$[{(]?${name}\\b|%${name}%`).test(check.hostBuild ?? ''))
      refuse(
        `hostBuild uses ${name}, but it runs once and gets none of the check's variables.`,
        `Set ${name} in your own shell, or use it in "build:" or "run:".`,
      );
    if (check.passEnv?.includes(name))
      refuse(`The check takes ${name} from this machine (passEnv:).`, `Set it there, or move it to "env:".`);
  }
  return pairs.length === 0
    ? check
    : keepCheckSecrets({ ...check, env: { ...check.env, ...Object.fromEntries(pairs) } });
}
