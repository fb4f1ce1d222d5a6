// Changes to the user's config.json. It is edited as it was written, and checked before it is saved.
import * as z from 'zod';
import { refuse } from '../../../shared/error.ts';
import { describeIssues } from '../../config/complaints.ts';
import { configPath } from '../../config/folder.ts';
import { hideSecret } from '../../config/grants.ts';
import { parseJson, readJsonFile, updateJsonFile } from '../../config/json-file.ts';
import { recipientOf } from '../../config/providers.ts';
import {
  type Config,
  CONFIG_VERSION,
  configSchema,
  type Profile,
  profileSchema,
} from '../../config/schema.ts';
import { merge, providerOf, type Source } from '../../config/sources.ts';

export { configPath };

/** The settings that choose a model. */
export const MODEL_SETTINGS = Object.keys(profileSchema.shape);

const FORMAT = { version: CONFIG_VERSION };
const objectSchema = z.record(z.string(), z.unknown());

type Written = z.output<typeof objectSchema>;

function asObject(value: unknown): Written {
  return objectSchema.safeParse(value).data ?? {};
}

/** The names of models and profiles may hold dots themselves. */
function pathOf(key: string): string[] {
  const match =
    /^(pricing)\.(models)\.(.+?)(?:\.(input|output|cacheRead|cacheWrite))?$/.exec(key) ??
    new RegExp(`^(profiles)\\.(.+?)(?:\\.(${Object.keys(profileSchema.shape).join('|')}))?$`).exec(key);
  return match ? match.slice(1).filter(Boolean) : key.split('.');
}

function valueAt(file: Written, path: string[]): unknown {
  return path.reduce<unknown>((outer, name) => new Map(Object.entries(asObject(outer))).get(name), file);
}

function withValue(outer: Written, [name = '', ...rest]: string[], value: unknown): Written {
  const inner = rest.length === 0 ? value : withValue(asObject(outer[name]), rest, value);
  return Object.fromEntries(
    Object.entries({ ...outer, [name]: inner }).filter(([, kept]) => kept !== undefined),
  );
}

function checked(file: Written): Config {
  const parsed = configSchema.safeParse(file);
  if (parsed.success) return parsed.data;
  refuse(
    `${configPath()} would not be valid: ${describeIssues(parsed.error, configSchema)}`,
    'Nothing was changed. `moss config set --help` lists the settings.',
  );
}

function over(...profiles: Profile[]): Profile {
  return merge(profiles.map((values): Source => ({ name: 'config.json', kind: 'user', values }))).values;
}

/** Who receives each stored key, by the setting that holds it. */
function keyRecipients(config: Config): Map<string, { key: string; recipient: string | undefined }> {
  const places = Object.entries(config.profiles ?? {}).map(
    ([name, values]) => [`profiles.${name}.`, values] as const,
  );
  return new Map(
    [['', config] as const, ...places].flatMap(([prefix, values]) => {
      const key = values.apiKey ?? values.apiKeyEnv;
      const recipient = recipientOf(over(values, config));
      return key ? [[prefix + (values.apiKey ? 'apiKey' : 'apiKeyEnv'), { key, recipient }]] : [];
    }),
  );
}

function refuseMovedKey(before: Config, after: Config): void {
  const now = keyRecipients(after);
  for (const [setting, { key, recipient }] of keyRecipients(before)) {
    const moved = now.get(setting);
    if (!recipient || moved?.key !== key || moved.recipient === recipient) continue;
    refuse(
      `The key in ${setting} belongs to ${recipient}, and this would send it elsewhere.`,
      `Run \`moss setup\` for the new endpoint, or first \`moss config unset ${setting}\`.`,
    );
  }
}

async function update(change: (file: Written) => Written): Promise<void> {
  await updateJsonFile(configPath(), objectSchema, (file = {}) => ({ ...FORMAT, ...change(file) }), FORMAT);
}

/** A setting's value for showing: as it is written, but never a key. */
export function showSetting(key: string): string | undefined {
  const value = hideSecret(key, getSetting(key));
  return value === undefined || typeof value === 'string' ? value : JSON.stringify(value, hideSecret, 2);
}

/** The value as it is written, or undefined. */
export function getSetting(key: string): unknown {
  return valueAt(readJsonFile(configPath(), objectSchema, FORMAT) ?? {}, pathOf(key));
}

function guarded(file: Written, changed: Written): Written {
  refuseMovedKey(configSchema.safeParse(file).data ?? {}, checked(changed));
  return changed;
}

/** `text` is a string where the setting takes one, and JSON otherwise. */
export function setSetting(key: string, text: string): Promise<void> {
  return update((file) => {
    const asText = withValue(file, pathOf(key), text);
    const json = configSchema.safeParse(asText).success ? undefined : parseJson(text);
    return guarded(file, json === undefined ? asText : withValue(file, pathOf(key), json));
  });
}

/** It works on a file that is not valid, too: that is how an unknown key is taken out. */
export function unsetSetting(key: string): Promise<void> {
  return update((file) => {
    if (valueAt(file, pathOf(key)) === undefined) return file;
    const changed = withValue(file, pathOf(key), undefined);
    return configSchema.safeParse(file).success ? guarded(file, changed) : changed;
  });
}

function modelPartOf(config: Config): Profile {
  return z.object(profileSchema.shape).parse(config);
}

function freeName(wanted: string, taken: object): string {
  let name = wanted;
  for (let count = 2; Object.hasOwn(taken, name); count++) name = `${wanted}-${count}`;
  return name;
}

/**
 * Makes this the default model. The one before it, if it is elsewhere, becomes a profile so that its key
 * is not lost: the result is that profile's name.
 */
export async function saveDefault(profile: Profile): Promise<string | undefined> {
  let keptAs: string | undefined;
  await update((file) => {
    const config = checked(file);
    const old = modelPartOf(config);
    const rest = Object.fromEntries(
      Object.entries(file).filter(([name]) => name !== 'profile' && !(name in old)),
    );
    if (!recipientOf(old) || recipientOf(old) === recipientOf(profile))
      return { ...replacing(old, profile), ...rest };
    // Profiles that inherited the old default's endpoint get a copy of it.
    const endpoint = { provider: old.provider, baseUrl: old.baseUrl };
    const profiles = Object.entries(config.profiles ?? {}).map(([name, own]) => [
      name,
      providerOf(own) ? own : { ...endpoint, ...own },
    ]);
    keptAs = freeName(providerOf(old) ?? 'earlier', config.profiles ?? {});
    return { ...profile, ...rest, profiles: { ...Object.fromEntries(profiles), [keptAs]: old } };
  });
  return keptAs;
}

/** If the endpoint is unchanged, settings that were not given again are kept, above all the key. */
export function replacing(old: Profile, profile: Profile): Profile {
  if (recipientOf(old) !== recipientOf(profile)) return profile;
  const { apiKey, apiKeyEnv, ...others } = old;
  const stays = (profile.apiKey ?? profile.apiKeyEnv) ? others : { ...others, apiKey, apiKeyEnv };
  return { ...profile, ...over(profile, stays) };
}

export function saveProfile(name: string, profile: Profile): Promise<void> {
  return update((file) =>
    withValue(file, ['profiles', name], replacing(checked(file).profiles?.[name] ?? {}, profile)),
  );
}
