// The shape of config.json: the user's, and a workspace's .moss/config.json.
import * as z from 'zod';
import { parseDuration } from '../../shared/duration.ts';
import { HOLD_RULE, parseHold } from './hold.ts';
import { PROVIDER_NAMES } from './providers.ts';

export const CONFIG_VERSION = 1;

export const THINKING_LEVELS = ['off', 'low', 'medium', 'high', 'max'] as const;
/** From the strictest to the loosest. */
export const MODES = ['plan', 'manual', 'accept-edits', 'auto', 'full'] as const;

const text = z.string().trim().min(1, 'it is empty');
const count = z.int().positive();

/** One of these words, in any letter case. */
function oneOf<const Words extends readonly string[]>(words: Words): z.ZodType<Words[number]> {
  return z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(words, `it must be one of ${words.join(', ')}`));
}

const address = text.pipe(
  z.url({ protocol: /^https?$/, error: 'it must start with http:// or https:// and name a host' }),
);

const baseUrl = address
  .pipe(
    z
      .string()
      .refine(
        (url) => !/[?#]|\/\/[^/]*@/.test(url),
        'it cannot hold a password or a query; give the key by itself',
      ),
  )
  // People paste the address of the request itself as often as its base.
  .transform((url) =>
    new URL(url).href.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|v1\/messages)$/, ''),
  );

const variableName = text.regex(/^[A-Za-z_]\w*$/, 'it must be the name of a variable, not the key itself');

const duration = z.string().transform((value, context) => {
  const ms = parseDuration(value);
  if (ms !== undefined && ms > 0 && ms <= 86_400_000) return ms;
  context.addIssue('it must be a duration of up to a day, with its unit, such as 500ms, 30s or 5m');
  return z.NEVER;
});

const apiKeySchema = text.regex(/^[!-~]*$/, 'it holds a space or a character that no key has; copy it again');

/** A model and how to reach it: the top of config.json, a profile, the MOSS_ variables or the flags. */
export const profileSchema = z.strictObject({
  provider: oneOf(PROVIDER_NAMES).optional(),
  baseUrl: baseUrl.optional(),
  model: text.optional(),
  apiKey: apiKeySchema.optional(),
  apiKeyEnv: variableName.optional(),
  region: text
    .toLowerCase()
    .regex(/^[a-z]+(-[a-z]+)+-\d$/, 'it must be an AWS region, such as us-east-1')
    .optional(),
  thinking: oneOf(THINKING_LEVELS).optional(),
  contextWindow: count.optional(),
  maxOutputTokens: count.optional(),
  images: z.boolean().optional(),
});

const dollars = z.number().nonnegative();

/** US dollars for a million tokens. */
const priceSchema = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});

const rules = z.array(text).optional();

/** By event. What each entry means is for the hooks themselves to say. */
export const hooksSchema = z.record(z.string(), z.array(z.record(z.string(), z.unknown())));

export const workspaceConfigSchema = z.strictObject({
  version: z.literal(CONFIG_VERSION).optional(),
  ...profileSchema.shape,
  profile: text.optional(),
  profiles: z.record(z.string(), profileSchema).optional(),
  fallback: text.optional(),
  retry: z
    .strictObject({
      max: z.int().min(0).max(100).optional(),
      firstDelay: duration.optional(),
      idleTimeout: duration.optional(),
    })
    .optional(),
  pricing: z.strictObject({ models: z.record(z.string(), priceSchema).optional() }).optional(),
  permissions: z
    .strictObject({ mode: oneOf(MODES).optional(), allow: rules, ask: rules, deny: rules })
    .optional(),
  hooks: hooksSchema.optional(),
  memory: z.strictObject({ embeddingModel: text.optional() }).optional(),
  webSearch: z.never('it can be set only in your own config.json, not in a workspace').optional(),
});

export const configSchema = workspaceConfigSchema.extend({
  holdLink: text.refine((value) => parseHold(value) !== undefined, `it ${HOLD_RULE}`).optional(),
  terminal: z.strictObject({ bell: z.boolean().optional() }).optional(),
  webSearch: z
    .strictObject({
      backend: oneOf(['searxng', 'brave', 'tavily']),
      url: address.optional(),
      apiKeyEnv: variableName.optional(),
    })
    .optional(),
});

export type Config = z.output<typeof configSchema>;
export type DeclaredHooks = z.output<typeof hooksSchema>;
export type Profile = z.output<typeof profileSchema>;
export type Price = z.output<typeof priceSchema>;
export type Mode = (typeof MODES)[number];
