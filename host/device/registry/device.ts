// What moss knows of a registered board. It holds no secret: only the names of variables that do.
import * as z from 'zod';
import { refuse } from '../../../shared/error.ts';
import { HOST_PATTERN, USER_PATTERN } from '../ssh/address.ts';
import { namePattern } from '../../../shared/name-pattern.ts';

export { foldId, isSameId, LOCAL } from './id.ts';

export const ID_PATTERN = namePattern(String.raw`^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$`);
export const ID_RULE =
  'up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit';
export const FINGERPRINT_PATTERN = /^SHA256:[A-Za-z0-9+/]{43}$/;

const text = z.string().regex(/^[^\0-\x1f]+$/, 'expected one line of text');
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable');
const pin = z.strictObject({
  fingerprint: z.string().regex(FINGERPRINT_PATTERN, 'expected SHA256: and 43 more characters'),
  type: text.optional(),
});

const powerSchema = z.strictObject({
  /** Shell commands for this machine. */
  on: text.optional(),
  off: text.optional(),
  cycle: text.optional(),
  /** How long each of them may take. */
  timeoutMs: z.number().positive().optional(),
  /** A check or goal may cycle the power once, when the board has not answered for this long. */
  cycleAfterMs: z.number().positive().optional(),
});

export const deviceSchema = z.strictObject({
  id: z.string().refine(ID_PATTERN.test, `expected ${ID_RULE}`),
  /** A name, an address, or an alias from ~/.ssh/config, which also supplies what is left out here. */
  host: z.string().refine(HOST_PATTERN.test, 'expected a host name or an address'),
  port: z.int().min(1).max(65_535).optional(),
  user: z.string().refine(USER_PATTERN.test, 'expected a user name').optional(),
  kind: z.enum(['rdk', 'linux']).default('linux'),
  key: text.optional(),
  passwordEnv: variable.optional(),
  passphraseEnv: variable.optional(),
  /** Jump hosts, written as for ProxyJump. */
  jump: text.optional(),
  labels: z.record(z.string(), z.string()).default({}),
  agentDir: text.optional(),
  runtime: text.optional(),
  power: powerSchema.optional(),
  /** Pinned for the device, not its address: boards share a factory address. */
  hostKey: pin.optional(),
  /** The pins of the jump hosts on the way, by `host:port`. */
  jumpKeys: z.record(z.string(), pin).optional(),
  /** Where the agent was last found. With it a running agent is reached without asking the board's shell. */
  lastSeen: z.strictObject({ user: z.string(), folder: z.string() }).optional(),
  /** The line that moss added to the board's authorized_keys, and that a purge takes out. */
  installedKey: text.optional(),
});

export type Device = z.output<typeof deviceSchema>;
export type Power = z.output<typeof powerSchema>;
export type PowerAction = 'on' | 'off' | 'cycle';

/** The commands that do it, in order, if the device has them. */
export function stepsFor(power: Power | undefined, action: PowerAction): PowerAction[] | undefined {
  if (power?.[action]) return [action];
  return action === 'cycle' && power?.off && power.on ? ['off', 'on'] : undefined;
}

/** What is left out stays. An empty command, or a time of 0, is removed. */
export function withPower(device: Device, changes: Power): Device {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const kept = Object.entries({ ...device.power, ...Object.fromEntries(given) }).filter(
    ([, value]) => value !== 0 && String(value).trim() !== '',
  );
  const { data: power } = powerSchema.safeParse(Object.fromEntries(kept));
  if (!power) refuse('A power command must be one line.', 'Put it in a script, and give its full path.');
  if (power.cycleAfterMs && !stepsFor(power, 'cycle'))
    refuse(
      `${device.id} cannot be cycled when it hangs without a command for cycle, or for both off and on.`,
    );
  return { ...device, power: kept.length > 0 ? power : undefined };
}
