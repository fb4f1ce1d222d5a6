// An API key is sent to one endpoint only, decided by where the key was written. No other setting can redirect it.
import { Exit } from '../../shared/error.ts';
import { PROVIDER_NAMES, type ProviderName, PROVIDERS, recipientOf } from './providers.ts';
import {
  type Inputs,
  merge,
  parseProfile,
  profilesOf,
  type Source,
  sourcesOf,
  type Variables,
} from './sources.ts';

export interface Key {
  /** Undefined where `apiKeyEnv` names a variable that is not set. */
  value: string | undefined;
  /** Where it is written, for messages. */
  from: string;
  recipient: string | undefined;
}

/** A key in a vendor's usual variable, with the address that was set beside it. */
export interface UsualKey extends Key {
  provider: ProviderName;
  baseUrl: string | undefined;
}

function keyIn(variables: Variables, name: string): string | undefined {
  return variables[name]?.trim() || undefined;
}

function usualKeysIn(variables: Variables, place: string): UsualKey[] {
  return PROVIDER_NAMES.flatMap((provider) => {
    const { keyVariables, baseUrlVariable = '' } = PROVIDERS[provider];
    const name = keyVariables.find((candidate) => keyIn(variables, candidate));
    if (name === undefined) return [];
    try {
      const { baseUrl } = parseProfile({ baseUrl: variables[baseUrlVariable] }, String, Exit.config);
      return {
        provider,
        baseUrl,
        value: keyIn(variables, name),
        from: name + place,
        recipient: recipientOf({ provider, baseUrl }),
      };
    } catch {
      // The key was meant for an address that moss cannot make out, so it goes nowhere.
      return [];
    }
  });
}

export function usualKeys({ environment, dotenv }: Inputs): UsualKey[] {
  return [...usualKeysIn(environment, ''), ...usualKeysIn(dotenv, ' in .env')];
}

/** A workspace can name a variable of its own .env, and none of the user's. */
function writtenKey({ name, kind, values }: Source, inputs: Inputs): Omit<Key, 'recipient'> | undefined {
  const { apiKey, apiKeyEnv } = values;
  if (apiKey) return { value: apiKey, from: kind === 'environment' ? 'MOSS_API_KEY' : name };
  if (!apiKeyEnv) return undefined;
  const own = kind === 'workspace' ? undefined : keyIn(inputs.environment, apiKeyEnv);
  const value = own ?? keyIn(inputs.dotenv, apiKeyEnv);
  return {
    value,
    from: own === undefined && (value || kind === 'workspace') ? `${apiKeyEnv} in .env` : apiKeyEnv,
  };
}

/** Where a key goes if its source names no endpoint. A workspace cannot affect this for the user's keys. */
function beneath(source: Source, sources: Source[], inputs: Inputs): Source[] {
  const lower = sources.slice(sources.indexOf(source) + 1);
  switch (source.kind) {
    case 'workspace':
      return lower;
    case 'flags':
      return lower.filter(({ kind }) => kind !== 'workspace');
    case 'user':
      return lower.filter(({ kind }) => kind === 'user');
    case 'environment': {
      // MOSS_API_KEY is for the user's usual endpoint, whichever profile this run or workspace has picked.
      const usual = sourcesOf({
        ...inputs,
        flags: {},
        dotenv: {},
        workspace: { profiles: inputs.workspace.profiles },
      });
      return usual.filter(({ kind }) => kind === 'user');
    }
  }
}

/** `MOSS_API_KEY=… moss --base-url …` is one statement, unless the variables name an endpoint of their own. */
function keyForFlags(sources: Source[]): Key[] {
  const typed = sources.filter(({ kind }) => kind === 'flags' || kind === 'environment');
  const { values, used } = merge(typed);
  const variables = used.find(({ kind }) => kind === 'environment')?.values;
  if (!variables?.apiKey || variables.baseUrl) return [];
  return [{ value: variables.apiKey, from: 'MOSS_API_KEY', recipient: recipientOf(values) }];
}

/** All the keys there are, the preferred first. */
export function keysOf(sources: Source[], inputs: Inputs): Key[] {
  const keyOf = (source: Source, among: Source[]): Key[] => {
    const key = writtenKey(source, inputs);
    return key
      ? [{ ...key, recipient: recipientOf(merge([source, ...beneath(source, among, inputs)]).values) }]
      : [];
  };
  return [
    ...sources.flatMap((source) => keyOf(source, sources)),
    ...usualKeys(inputs),
    ...[...profilesOf(inputs).values()].flatMap((profile) => keyOf(profile, [])).filter((key) => key.value),
    ...keyForFlags(sources),
  ];
}
