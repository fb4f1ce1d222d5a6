// What moss knows of a registered board. It holds no secret: only the names of variables that do.
import * as z from 'zod';
import { HOST_PATTERN, USER_PATTERN } from '../ssh/address.ts';

/** This machine, as a device. It is always there, and never registered. */
export const LOCAL = 'local';

export const ID_PATTERN = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u;
export const ID_RULE =
  'up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit';
export const FINGERPRINT_PATTERN = /^SHA256:[A-Za-z0-9+/]{43}$/;

const text = z.string().regex(/^[^\0-\x1f]+$/, 'expected one line of text');
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable');
const pin = z.strictObject({
  fingerprint: z.string().regex(FINGERPRINT_PATTERN, 'expected SHA256: and 43 more characters'),
  type: text.optional(),
});

export const deviceSchema = z.strictObject({
  id: z.string().regex(ID_PATTERN, `expected ${ID_RULE}`),
  /** A name, an address, or an alias from ~/.ssh/config, which also supplies what is left out here. */
  host: z.string().regex(HOST_PATTERN, 'expected a host name or an address'),
  port: z.int().min(1).max(65_535).optional(),
  user: z.string().regex(USER_PATTERN, 'expected a user name').optional(),
  kind: z.enum(['rdk', 'linux']).default('linux'),
  key: text.optional(),
  passwordEnv: variable.optional(),
  passphraseEnv: variable.optional(),
  /** Jump hosts, written as for ProxyJump. */
  jump: text.optional(),
  labels: z.record(z.string(), z.string()).default({}),
  agentDir: text.optional(),
  runtime: text.optional(),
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

/** `RDK-01` and `rdk-01` are one device. */
export function foldId(id: string): string {
  return id.trim().normalize().toLowerCase();
}

export function isSameId(a: string, b: string): boolean {
  return foldId(a) === foldId(b);
}
