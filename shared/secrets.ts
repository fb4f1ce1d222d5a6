// Secrets belong to the process, not to one run: whoever learns one tells this module, and every border
// (a child's environment, the model, the ledger) asks it.
import { type Commands, commandsAfterBuild } from './check/commands.ts';
import { maskCutWith, MaskedStream, type Masks, maskWith, SECRET_MASK } from './masks.ts';
import { formsOf, isMaskable, masksFor, secretsInText, secretsInVariables } from './secret-finding.ts';

export { SECRET_MASK };

const masks = new Map<string, string>();
const withheld = new Set<string>();
// MOSS_SHELL_ID marks a shell command's processes for stopping. A board agent that moss starts must outlive it.
const variables = new Set(['MOSS_SHELL_ID', 'MOSS_API_KEY']);

/** moss reads these fields back to reach a verdict, so a password that is also a board's name must not change them. */
const OWN_WORD = /^(type|kind|status|state|phase|verdict|result|source|origin|definedBy|authority)$/;
const OWN_NAME = /^(devices?|folder|job|digest|sha256|snapshot)$/;

/** One of moss's own: it is masked, and no child process gets it. */
export function keepSecret(value: string): void {
  if (!isMaskable(value)) return;
  withheld.add(value);
  keepMasked(new Map(formsOf(value).map((form) => [form, SECRET_MASK])));
}

/** Withholds a variable from child processes, and masks its value. */
export function keepSecretVariable(name: string): void {
  variables.add(name);
  keepSecret(process.env[name] ?? '');
}

/** A workload's secrets are masked too, but the user's commands still get them. */
export function keepMasked(more: Masks): void {
  for (const [secret, mask] of more) masks.set(secret, mask);
}

/** What a check or a job is given. */
interface Workload extends Commands {
  env?: Record<string, string>;
  build?: string;
  name?: string;
}

/** Masks the secrets that the user wrote into a workload's variables and commands. */
export function keepSecretsOf(workload: Workload): void {
  const { env = {}, build, name: _, before, run, processes, ready, probe, after, ...rest } = workload;
  const commands = [build, ...commandsAfterBuild({ before, run, processes, ready, probe, after })].join('\n');
  const sightings = [...secretsInVariables(env), ...secretsInText(commands)];
  if (sightings.length > 0) keepMasked(masksFor(sightings, JSON.stringify(rest)));
}

export function holdsOwnSecret(text: string): boolean {
  return [...withheld].some((value) => text.includes(value));
}

export function maskSecrets(text: string): string {
  return maskWith(masks, text);
}

/** For text that was cut before this process saw it. Whoever cuts text here calls `cutMasked`. */
export function maskCutSecrets(text: string): string {
  return maskCutWith(masks, text);
}

export const maskedStream = (): MaskedStream => new MaskedStream(masks);

/** At most `longest` characters. Masked first, or the cut could leave a part of a secret that nothing recognises. */
export function cutMasked(text: string, longest: number): string {
  const masked = maskSecrets(text);
  if (masked.length <= longest) return masked;
  const letters = Array.from(masked.slice(0, 2 * longest + 2));
  return letters.length > longest ? `${letters.slice(0, longest - 1).join('')}…` : masked;
}

/** For `JSON.stringify`. Masking the JSON afterwards could change a number. */
export function maskingReplacer(this: object, key: string, value: unknown): unknown {
  if (key === 'devices' && Array.isArray(value)) {
    // `JSON.stringify` writes a String object as its text, and this function passes over it.
    return value.map((item) => (typeof item === 'string' ? Object(item) : item));
  }
  if (typeof value !== 'string') return value;
  if (key === 'path' && 'sha256' in this) return value;
  if (OWN_WORD.test(key) && /^[a-z_-]+$/.test(value)) return value;
  if (OWN_NAME.test(key) && /^[\w./-]+$/.test(value)) return value;
  return masks.get(`${key}=${value}`) === `${key}=${SECRET_MASK}` ? SECRET_MASK : maskSecrets(value);
}

/** A copy of JSON data without its secrets. */
export function maskedCopy<Data extends object>(data: Data): Data {
  return JSON.parse(JSON.stringify(data, maskingReplacer));
}

/** The masks for those secrets alone that `text` holds, so that whoever is sent both learns no other. */
export function masksWithin(text: string): Map<string, string> {
  const values = [...masks].filter(([secret]) => text.includes(secret));
  const forms = values.flatMap(([secret, mask]) => (mask === SECRET_MASK ? formsOf(secret) : []));
  return new Map([...values, ...forms.map((form) => [form, SECRET_MASK] as const)]);
}

/** This process's environment without its secrets, under whatever name they appear. */
export function childEnvironment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([name, value = '']) => !variables.has(name) && !withheld.has(value),
  );
  return { ...Object.fromEntries(kept), ...extra };
}
