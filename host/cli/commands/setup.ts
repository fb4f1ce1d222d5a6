import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import { toldWindow } from '../../app/models.ts';
import { type Connection, connectionOf, MissingKeyError } from '../../config/connection.ts';
import { replacing, saveDefault, saveProfile } from '../../config/edit.ts';
import { configPath } from '../../config/folder.ts';
import { PROVIDER_NAMES, PROVIDERS } from '../../config/providers.ts';
import { type Config, type Profile, THINKING_LEVELS } from '../../config/schema.ts';
import { readUserConfig } from '../../config/settings.ts';
import { flagName, parseProfile, PROFILE_VARIABLES, providerOf } from '../../config/sources.ts';
import { tryModel } from '../../model/trial.ts';
import { askYesNo, canAsk } from '../ask.ts';
import { wholeNumber } from '../../app/commands/flags.ts';
import { note, print } from '../print.ts';
import { askForEndpoint, askForKey, askForModel } from '../setup-questions.ts';

interface Options {
  profile?: string;
  apiKeyStdin?: boolean;
  test?: boolean;
}

const OVERRIDING = [...Object.values(PROFILE_VARIABLES), 'MOSS_PROFILE'];

const EXAMPLES = `
Examples:
  moss setup
  moss setup --provider deepseek --api-key-stdin --test < key.txt
  moss setup --provider anthropic --api-key-env WORK_KEY --profile work
  moss setup --base-url http://localhost:8080/v1 --model qwen3 --context-window 32768`;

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

async function fromFlags(values: object, readsKey: boolean): Promise<Profile> {
  const profile = parseProfile(
    { ...values, apiKey: readsKey ? await text(process.stdin) : undefined },
    flagName,
    Exit.usage,
  );
  if (!readsKey || profile.apiKey) return profile;
  throw new MossError(Exit.usage, 'Standard input held no key.', {
    next: 'moss setup … --api-key-stdin < FILE',
  });
}

async function ask(given: Profile, user: Config, name: string | undefined): Promise<Profile> {
  const current = (name === undefined ? user : user.profiles?.[name]) ?? {};
  const profile = await askForEndpoint(given, current);
  const provider = providerOf(profile) ?? 'openai-compatible';
  const usual =
    (providerOf(current) === provider ? current.model : undefined) ?? PROVIDERS[provider].defaultModel;
  // The endpoint and its key do not depend on the model, which is not chosen yet.
  const endpoint = (): Connection | MissingKeyError =>
    preview({ model: usual ?? 'any', ...profile }, user, name);
  const hasKey = (): boolean => (profile.apiKey ?? profile.apiKeyEnv) !== undefined;
  // A vendor shows its list only to a key.
  if (!hasKey() && endpoint() instanceof Error) Object.assign(profile, await askForKey(undefined));
  const found = endpoint();
  const reachable = found instanceof Error ? undefined : found;
  if (!profile.model) Object.assign(profile, await askForModel(reachable, usual));
  if (hasKey()) return profile;
  return {
    ...profile,
    ...(await askForKey(reachable?.apiKey ? `the one in ${reachable.from.apiKey}` : 'none')),
  };
}

async function withToldWindow(profile: Profile, found: Connection | MissingKeyError): Promise<Profile> {
  const contextWindow = found instanceof Error || profile.contextWindow ? undefined : await toldWindow(found);
  if (contextWindow === undefined) return profile;
  note(`The server gives it ${contextWindow.toLocaleString('en')} tokens of context.`);
  return { ...profile, contextWindow };
}

async function test(found: Connection | MissingKeyError): Promise<void> {
  if (found instanceof Error) throw found;
  const { callsTools, summary } = await tryModel(found);
  note(summary, callsTools ? 'green' : 'yellow');
}

async function save(profile: Profile, name: string | undefined): Promise<void> {
  const keptAs = name === undefined ? await saveDefault(profile) : await saveProfile(name, profile);
  print(
    `Saved ${name === undefined ? 'the default model' : `the profile ${shellWord(name)}`} in ${configPath()}`,
  );
  if (keptAs) note(`The earlier default is kept as a profile: moss -m ${keptAs}`);
  const winners = name === undefined ? OVERRIDING.filter((variable) => process.env[variable]) : [];
  if (winners.length > 0)
    note(`Set in this shell, and stronger than the file: ${winners.join(', ')}.`, 'yellow');
}

async function setup({
  profile: name,
  apiKeyStdin = false,
  test: wantsTest,
  ...values
}: Options): Promise<void> {
  const user = readUserConfig();
  const given = await fromFlags(values, apiKeyStdin);
  // A script that says which model and which key it wants is never asked, even at a terminal.
  const asks =
    canAsk() && !apiKeyStdin && !(providerOf(given) && (given.apiKeyEnv ?? (given.baseUrl && given.model)));
  const answered = asks ? await ask(given, user, name) : given;
  const provider = providerOf(answered);
  if (!provider) {
    throw new MossError(Exit.usage, 'There is no terminal to ask on, and the flags name no provider.', {
      next: 'moss setup --provider NAME --api-key-stdin, or moss setup --base-url URL --model NAME',
    });
  }
  const profile = { provider, ...answered };
  const found = preview(profile, user, name);
  if (wantsTest ?? (asks && (await askYesNo('Test it with one small request?', { fallback: true })))) {
    await test(found).catch(async (error: unknown) => {
      if (!asks || !(error instanceof MossError)) throw error;
      note(error.message, 'red');
      if (!(await askYesNo('Save it all the same?')))
        throw new MossError(error.exitCode, 'Nothing was saved.', { next: error.next });
    });
  }
  // A script that asks for no test reaches no server.
  await save(asks || wantsTest ? await withToldWindow(profile, found) : profile, name);
  if (found instanceof Error) note(`${found.message} ${found.next}`, 'yellow');
  else note(`Next: moss${name === undefined ? '' : ` -m ${shellWord(name)}`} "what is in this folder?"`);
}

export function define(command: Command): void {
  command
    .description('Choose a model and store its key. It asks for what the flags leave open.')
    .option('--provider <name>', PROVIDER_NAMES.join(', '))
    .option('--base-url <url>', "the provider's address")
    .option('-m, --model <name>', "the model (default: the provider's usual one)")
    .option('--api-key-stdin', 'read the key from standard input, and store it')
    .addOption(
      new Option(
        '--api-key-env <variable>',
        'store no key: read it from this variable at each run',
      ).conflicts('apiKeyStdin'),
    )
    .option('--region <region>', 'the AWS region, for bedrock')
    .option('--thinking <level>', THINKING_LEVELS.join(', '))
    .option('--context-window <tokens>', "the model's limit, where moss does not know it", wholeNumber(1))
    .option('--profile <name>', 'save it under this name, and leave the default as it is')
    .option('--test', 'send one small request first, and save only if it is answered')
    .option('--no-test', 'do not offer to send one')
    .addHelpText('after', EXAMPLES)
    .action(setup);
}
