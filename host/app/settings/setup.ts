// Choosing a model and storing its key.
import { Exit, MossError } from '../../../shared/error.ts';
import { type Connection, MissingKeyError, connectionOf } from '../../config/connection.ts';
import { configPath } from '../../config/folder.ts';
import { PROVIDERS } from '../../config/providers.ts';
import type { Config, Profile } from '../../config/schema.ts';
import { readUserConfig } from '../../config/settings.ts';
import { PROFILE_VARIABLES, flagName, parseProfile, providerOf } from '../../config/sources.ts';
import { tryModel } from '../../model/trial.ts';
import { toldWindow } from '../models.ts';
import { replacing, saveDefault, saveProfile } from './edit.ts';
import { type Questions, askForKey, askForModel, askForEndpoint } from './setup-questions.ts';

export { PROVIDER_NAMES } from '../../config/providers.ts';
export { THINKING_LEVELS } from '../../config/schema.ts';

export interface SetupInput {
  /** The settings of a profile, as they were typed. */
  values: object;
  apiKey?: string;
  /** Save it as this profile, and leave the default as it is. */
  name?: string;
  /** Send one small request first. Default: ask, if somebody can be asked. */
  test?: boolean;
}

export interface SetupContext {
  /** Asked for what the input leaves open. */
  questions?: Questions;
  tell: (text: string) => void;
  onTested: (trial: Awaited<ReturnType<typeof tryModel>>) => void;
}

export interface SavedModel {
  path: string;
  /** The profile under which the earlier default is kept. */
  keptAs: string | undefined;
  /** The variables of this shell that are stronger than what was saved. */
  overriding: string[];
  missingKey: MissingKeyError | undefined;
}

const OVERRIDING = [...Object.values(PROFILE_VARIABLES), 'MOSS_PROFILE'];

/** How this profile would connect once saved, with no MOSS_ variable in its way. Or the key that it lacks. */
function preview(profile: Profile, user: Config, name: string | undefined): Connection | MissingKeyError {
  const overriding = Object.fromEntries(
    OVERRIDING.filter((variable) => variable !== profile.apiKeyEnv).map((variable) => [variable, undefined]),
  );
  const environment = { ...process.env, ...overriding };
  const old = (name === undefined ? user : user.profiles?.[name]) ?? {};
  // The default stands among the profiles, because its key also serves a profile at the same endpoint.
  const saved = {
    ...replacing(old, profile),
    profile: undefined,
    profiles: { ...user.profiles, default: user },
  };
  try {
    return connectionOf({ flags: {}, environment, dotenv: {}, workspace: {}, user: saved });
  } catch (error) {
    if (error instanceof MissingKeyError) return error;
    throw error;
  }
}

async function ask(
  questions: Questions,
  given: Profile,
  user: Config,
  name: string | undefined,
): Promise<Profile> {
  const current = (name === undefined ? user : user.profiles?.[name]) ?? {};
  const profile = await askForEndpoint(questions, given, current);
  const provider = providerOf(profile) ?? 'openai-compatible';
  const usual =
    (providerOf(current) === provider ? current.model : undefined) ?? PROVIDERS[provider].defaultModel;
  // The endpoint and its key do not depend on the model, which is not chosen yet.
  const endpoint = (): Connection | MissingKeyError =>
    preview({ model: usual ?? 'any', ...profile }, user, name);
  const hasKey = (): boolean => (profile.apiKey ?? profile.apiKeyEnv) !== undefined;
  // A vendor shows its list only to a key.
  if (!hasKey() && endpoint() instanceof Error) Object.assign(profile, await askForKey(questions, undefined));
  const found = endpoint();
  const reachable = found instanceof Error ? undefined : found;
  if (!profile.model) Object.assign(profile, await askForModel(questions, reachable, usual));
  if (hasKey()) return profile;
  return {
    ...profile,
    ...(await askForKey(questions, reachable?.apiKey ? `the one in ${reachable.from.apiKey}` : 'none')),
  };
}

async function withToldWindow(
  profile: Profile,
  found: Connection | MissingKeyError,
  { tell }: SetupContext,
): Promise<Profile> {
  const contextWindow = found instanceof Error || profile.contextWindow ? undefined : await toldWindow(found);
  if (contextWindow === undefined) return profile;
  tell(`The server gives it ${contextWindow.toLocaleString('en')} tokens of context.`);
  return { ...profile, contextWindow };
}

/** Where a person is there, they may save a model that failed its test. */
async function tryOut(
  found: Connection | MissingKeyError,
  { questions, onTested }: SetupContext,
): Promise<void> {
  try {
    if (found instanceof Error) throw found;
    onTested(await tryModel(found));
  } catch (error) {
    if (!questions || !(error instanceof MossError)) throw error;
    questions.warn(error.message);
    if (!(await questions.confirm('Save it all the same?')))
      throw new MossError(error.exitCode, 'Nothing was saved.', { next: error.next });
  }
}

export async function setUpModel(
  { values, apiKey, name, test }: SetupInput,
  context: SetupContext,
): Promise<SavedModel> {
  const user = readUserConfig();
  const given = parseProfile({ ...values, apiKey }, flagName, Exit.usage);
  if (apiKey !== undefined && !given.apiKey) {
    throw new MossError(Exit.usage, 'Standard input held no key.', {
      next: 'moss setup … --api-key-stdin < FILE',
    });
  }
  // A script that says which model and which key it wants is never asked, even at a terminal.
  const isComplete =
    apiKey !== undefined || (providerOf(given) && (given.apiKeyEnv ?? (given.baseUrl && given.model)));
  const questions = isComplete ? undefined : context.questions;
  const answered = questions ? await ask(questions, given, user, name) : given;
  const provider = providerOf(answered);
  if (!provider) {
    throw new MossError(Exit.usage, 'There is no terminal to ask on, and the flags name no provider.', {
      next: 'moss setup --provider NAME --api-key-stdin, or moss setup --base-url URL --model NAME',
    });
  }
  const profile = { provider, ...answered };
  const found = preview(profile, user, name);
  if (test ?? (await questions?.confirm('Test it with one small request?', { fallback: true })))
    await tryOut(found, { ...context, questions });
  // A script that asks for no test reaches no server.
  const saved = questions || test ? await withToldWindow(profile, found, context) : profile;
  if (name !== undefined) await saveProfile(name, saved);
  return {
    path: configPath(),
    keptAs: name === undefined ? await saveDefault(saved) : undefined,
    overriding: name === undefined ? OVERRIDING.filter((variable) => process.env[variable]) : [],
    missingKey: found instanceof Error ? found : undefined,
  };
}
