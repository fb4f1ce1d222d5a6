// The places that can name a model, put in the order in which they win.
import { Exit, type ExitCode, MossError } from '../../shared/error.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { type ProviderName, recipientOf, vendorAt } from './providers.ts';
import { type Config, type Profile, profileSchema } from './schema.ts';

export type Variables = Record<string, string | undefined>;

/** What a command line, or a program that uses the SDK, may say. `model` may also name a profile. */
export interface ModelFlags {
  provider?: string;
  baseUrl?: string;
  model?: string;
  thinking?: string;
  contextWindow?: number;
  profile?: string;
  fallback?: string;
  apiKey?: string;
}

export interface Source {
  /** For messages: `config.json`, `profile work`. */
  name: string;
  kind: 'flags' | 'environment' | 'user' | 'workspace';
  values: Profile;
}

/** Every source of model settings. The workspace's are empty until it is trusted. */
export interface Inputs {
  flags: ModelFlags;
  environment: Variables;
  dotenv: Variables;
  workspace: Config;
  user: Config;
}

export const PROFILE_VARIABLES: Record<string, string> = {
  provider: 'MOSS_PROVIDER',
  baseUrl: 'MOSS_BASE_URL',
  model: 'MOSS_MODEL',
  apiKey: 'MOSS_API_KEY',
  thinking: 'MOSS_THINKING',
};

/** Checks values that come from no file. `labelOf` gives the name by which the user knows each. */
export function parseProfile(values: object, labelOf: (key: string) => string, exitCode: ExitCode): Profile {
  const given = Object.entries(values).filter(
    ([, value]) => value !== undefined && String(value).trim() !== '',
  );
  const parsed = profileSchema.safeParse(Object.fromEntries(given));
  if (parsed.success) {
    keepSecret(parsed.data.apiKey ?? '');
    return parsed.data;
  }
  const complaints = parsed.error.issues.map(
    (issue) => `${labelOf(String(issue.path[0]))} is not valid: ${issue.message}.`,
  );
  throw new MossError(exitCode, complaints.join('\n  '), { next: 'Correct it, or leave it out.' });
}

export function flagName(key: string): string {
  return key === 'apiKey'
    ? 'The API key'
    : `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function fromVariables(variables: Variables, place: string): Profile {
  const values = Object.entries(PROFILE_VARIABLES).map(([key, name]) => [key, variables[name]]);
  return parseProfile(Object.fromEntries(values), (key) => `${PROFILE_VARIABLES[key]}${place}`, Exit.config);
}

/** The user's own come first: a workspace cannot redefine a name that the user types. */
export function profilesOf({ user, workspace }: Pick<Inputs, 'user' | 'workspace'>): Map<string, Source> {
  const of = (config: Config, kind: Source['kind']): [string, Source][] =>
    Object.entries(config.profiles ?? {}).map(([name, values]) => [
      name,
      { name: `profile ${name}`, kind, values },
    ]);
  return new Map([...of(workspace, 'workspace'), ...of(user, 'user')]);
}

function profileNamed(
  name: string | undefined,
  profiles: Map<string, Source>,
  exitCode: ExitCode = Exit.config,
): Source[] {
  const wanted = name?.trim();
  if (!wanted) return [];
  const profile = profiles.get(wanted);
  if (profile) return [profile];
  throw new MossError(exitCode, `There is no profile "${wanted}".${didYouMean(wanted, profiles.keys())}`, {
    next: 'List the profiles with `moss config`, or make one with `moss setup --profile NAME`.',
  });
}

/** The winner first. One profile is used: below the flags or variables that name it, or above the file. */
export function sourcesOf(inputs: Inputs): Source[] {
  const { flags, environment, dotenv, workspace, user } = inputs;
  const profiles = profilesOf(inputs);
  const { profile, fallback: _, ...typed } = flags;
  const modelIsProfile = profile === undefined && profiles.has(typed.model ?? '');
  const flagValues = parseProfile(
    modelIsProfile ? { ...typed, model: undefined } : typed,
    flagName,
    Exit.usage,
  );
  const levels: [Source, string | undefined][] = [
    [{ name: 'flags', kind: 'flags', values: flagValues }, modelIsProfile ? typed.model : profile],
    [
      { name: 'environment', kind: 'environment', values: fromVariables(environment, '') },
      environment.MOSS_PROFILE,
    ],
    [{ name: '.env', kind: 'workspace', values: fromVariables(dotenv, ' in .env') }, dotenv.MOSS_PROFILE],
    [{ name: '.moss/config.json', kind: 'workspace', values: workspace }, workspace.profile],
    [{ name: 'config.json', kind: 'user', values: user }, user.profile],
  ];
  const chooser = levels.find(([, name]) => name?.trim())?.[0];
  return levels.flatMap(([source, name]) => {
    if (source !== chooser) return source;
    const named = profileNamed(name, profiles, source.kind === 'flags' ? Exit.usage : Exit.config);
    const isFile = source.values === user || source.values === workspace;
    return isFile ? [...named, source] : [source, ...named];
  });
}

function providerAndAddressAgree(chosen: Profile, { kind, values }: Source): boolean {
  if (chosen.provider && values.provider && chosen.provider !== values.provider) return false;
  // The variables and the flags describe one run between them, so each may fill the other's gaps.
  if (kind === 'environment' || !(values.provider ?? values.baseUrl)) return true;
  if (chosen.baseUrl) return recipientOf(chosen) === recipientOf(values);
  return !chosen.provider || providerOf(values) === chosen.provider;
}

export function providerOf({ provider, baseUrl }: Profile): ProviderName | undefined {
  return provider ?? (baseUrl === undefined ? undefined : (vendorAt(baseUrl) ?? 'openai-compatible'));
}

/**
 * Each value comes from the first source that has it. A source that describes another endpoint is left
 * out whole, and the limits of another model are too.
 */
export function merge(sources: Source[]): { values: Profile; used: Source[] } {
  let values: Profile = {};
  const used: Source[] = [];
  for (const source of sources) {
    if (!providerAndAddressAgree(values, source)) continue;
    const { contextWindow: _a, maxOutputTokens: _b, images: _c, ...general } = source.values;
    const isOtherModel = values.model && general.model && values.model !== general.model;
    values = { ...(isOtherModel ? general : source.values), ...values };
    used.push(source);
  }
  return { values, used };
}
