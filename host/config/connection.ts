// Combines the flags, variables and files into one endpoint, one model, and the key for that endpoint.
import { Exit, MossError } from '../../shared/error.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { type Key, keysOf, usualKeys } from './keys.ts';
import {
  KEY_VARIABLES,
  type ProviderName,
  PROVIDERS,
  type Quirks,
  recipientOf,
  vendorAt,
  type Wire,
} from './providers.ts';
import type { Profile } from './schema.ts';
import {
  type Inputs,
  merge,
  parseProfile,
  profilesOf,
  providerOf,
  type Source,
  sourcesOf,
} from './sources.ts';

export interface Connection extends Pick<
  Profile,
  'thinking' | 'contextWindow' | 'maxOutputTokens' | 'images'
> {
  provider: ProviderName;
  wire: Wire;
  baseUrl: string;
  model: string;
  /** A server of one's own may need none. */
  apiKey: string | undefined;
  /** What its refusals have shown, beyond the provider's row. */
  learned?: Quirks;
  /** Where each value came from. One that is absent is a default. */
  from: Partial<Record<'provider' | 'baseUrl' | 'model' | 'apiKey' | 'thinking', string>>;
}

/** Only the key is missing. `moss setup` can still save such a model, and the key can be added later. */
export class MissingKeyError extends MossError {}

/** With nothing else to go by, a vendor's key in the environment says which vendor is meant. */
function providerByKey(inputs: Inputs, model = ''): { provider: ProviderName; from: string } {
  const keys = usualKeys(inputs);
  const key = keys.find(({ provider }) => PROVIDERS[provider].models?.test(model)) ?? keys[0];
  if (key) return key;
  throw new MossError(Exit.config, 'No model is set up: moss found no provider, and no API key of one.', {
    next: `Run \`moss setup\`, or set a key variable such as ${KEY_VARIABLES[1]}, or set MOSS_BASE_URL and MOSS_MODEL (and MOSS_API_KEY) for a server of your own.`,
  });
}

function missing(what: string, provider: ProviderName, flag: string, variable: string): never {
  throw new MossError(Exit.config, `The provider ${provider} needs ${what}, and none is set.`, {
    next: `Run \`moss setup\`, pass ${flag}, or set ${variable}.`,
  });
}

function vendorAddress(template: string, values: Profile, { environment }: Inputs): string {
  if (!template.includes('{region}')) return template;
  const wanted = values.region ?? environment.AWS_REGION ?? environment.AWS_DEFAULT_REGION;
  const { region = 'us-east-1' } = parseProfile({ region: wanted }, () => 'AWS_REGION', Exit.config);
  return template.replace('{region}', region);
}

function missingKey(baseUrl: string, named: Key | undefined, keys: Key[]): MissingKeyError {
  const vendor = vendorAt(baseUrl);
  const variable = named?.from ?? (vendor && PROVIDERS[vendor].keyVariables[0]);
  const isElsewhere = keys.some((key) => key.from === 'MOSS_API_KEY');
  const why = named
    ? `: ${named.from} is not set.`
    : `.${isElsewhere ? ' MOSS_API_KEY belongs to another endpoint, so it is not sent there.' : ''}`;
  return new MissingKeyError(Exit.config, `There is no API key for ${vendor ?? baseUrl}${why}`, {
    next: `Run \`moss setup\`, or set ${variable}.`,
  });
}

function checkedKey(baseUrl: string, keys: Key[]): Key | undefined {
  const key = keys.find(({ recipient }) => recipient === recipientOf({ baseUrl }));
  if (key ? key.value === undefined : vendorAt(baseUrl)) throw missingKey(baseUrl, key, keys);
  if (key) parseProfile({ apiKey: key.value }, () => `The key in ${key.from}`, Exit.config);
  keepSecret(key?.value ?? '');
  return key;
}

function connect(sources: Source[], inputs: Inputs): Connection {
  const { values, used } = merge(sources);
  const from = (key: keyof Profile): string | undefined =>
    used.find((source) => source.values[key] !== undefined)?.name;
  const named = providerOf(values);
  const chosen = named
    ? { provider: named, from: from('provider') ?? from('baseUrl') }
    : providerByKey(inputs, values.model);
  const { provider } = chosen;
  const facts = PROVIDERS[provider];
  const model =
    values.model ?? facts.defaultModel ?? missing('the name of a model', provider, '--model', 'MOSS_MODEL');
  const route = facts.except?.models.test(model) ? facts.except : facts;
  const keys = keysOf(sources, inputs);
  // OPENAI_BASE_URL and its like count only when the key beside them is the one that will be used.
  const paired = keys.some(({ recipient }) => recipient === provider)
    ? undefined
    : usualKeys(inputs).find((key) => key.provider === provider);
  const baseUrl =
    values.baseUrl ??
    paired?.baseUrl ??
    vendorAddress(
      route.baseUrl ?? missing('an address', provider, '--base-url', 'MOSS_BASE_URL'),
      values,
      inputs,
    );
  const key = checkedKey(baseUrl, keys);
  const { thinking, contextWindow, maxOutputTokens, images } = values;
  return {
    provider,
    wire: route.wire,
    baseUrl,
    model,
    apiKey: key?.value,
    thinking,
    contextWindow,
    maxOutputTokens,
    images,
    from: {
      provider: chosen.from,
      baseUrl: from('baseUrl') ?? (paired?.baseUrl && facts.baseUrlVariable),
      model: from('model'),
      apiKey: key?.from,
      thinking: from('thinking'),
    },
  };
}

/** Throws, with exit 3, where something that is needed is missing. */
export function connectionOf(inputs: Inputs): Connection {
  return connect(sourcesOf(inputs), inputs);
}

/** The fallback is a profile, or another model at the same endpoint. */
export function fallbackOf(inputs: Inputs, first: Connection): Connection | undefined {
  const { flags, workspace, user } = inputs;
  const name = flags.fallback ?? workspace.fallback ?? user.fallback;
  if (name === undefined) return undefined;
  if (profilesOf(inputs).has(name)) return connectionOf({ ...inputs, flags: { profile: name } });
  const { provider, baseUrl, apiKey, thinking } = first;
  const address = first.from.baseUrl === undefined ? undefined : baseUrl;
  return connectionOf({
    ...inputs,
    flags: { provider, baseUrl: address, apiKey, thinking, model: name, profile: flags.profile },
  });
}
