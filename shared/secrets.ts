// Secrets belong to the process, not to one run: whoever learns one tells this module, and every border
// (a child's environment, the model, the ledger) asks it.

/** A board's factory password is often its user name; masking that would garble every path. */
const SHORTEST_MASKED = 8;

/** What people give a server that checks no key. Masking these would garble ordinary text. */
const PLACEHOLDER = /^(anything|whatever|placeholder|lm-?studio|not[-_]?(needed|required|used))$/i;

export const SECRET_MASK = '[secret]';

const values = new Set<string>();
// MOSS_SHELL_ID marks a shell command's processes for stopping. A board agent that moss starts must outlive it.
const variables = new Set(['MOSS_SHELL_ID', 'MOSS_API_KEY']);

export function keepSecret(value: string): void {
  if (value.length >= SHORTEST_MASKED && !PLACEHOLDER.test(value)) values.add(value);
}

/** Withholds a variable from child processes, and masks its value. */
export function keepSecretVariable(name: string): void {
  variables.add(name);
  keepSecret(process.env[name] ?? '');
}

export function maskSecrets(text: string): string {
  let masked = text;
  // The longest first: masking a secret inside another would leave the rest of that one in view.
  for (const value of [...values].toSorted((a, b) => b.length - a.length))
    masked = masked.replaceAll(value, SECRET_MASK);
  return masked;
}

/** This process's environment without its secrets, under whatever name they appear. */
export function childEnvironment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([name, value = '']) => !variables.has(name) && !values.has(value),
  );
  return { ...Object.fromEntries(kept), ...extra };
}
