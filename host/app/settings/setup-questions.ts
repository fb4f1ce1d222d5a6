// The questions of a setup: it asks for whatever its input left open.
import { Exit, MossError } from '../../../shared/error.ts';
import { describeModel, modelsAt } from '../models.ts';
import type { Connection } from '../../config/connection.ts';
import { PROVIDER_NAMES, PROVIDERS } from '../../config/providers.ts';
import type { Profile } from '../../config/schema.ts';
import { parseProfile, providerOf } from '../../config/sources.ts';

const MOST_LISTED = 30;

/** A person at a front end. An empty answer gives the fallback. */
export interface Questions {
  line: (question: string, options?: { fallback?: string }) => Promise<string>;
  secret: (question: string) => Promise<string>;
  confirm: (question: string, options?: { fallback?: boolean }) => Promise<boolean>;
  tell: (text: string) => void;
  warn: (text: string) => void;
}

/** Asks until the answer is valid. An empty one is taken only where it is optional. */
async function askFor(
  user: Questions,
  key: keyof Profile,
  ask: () => Promise<string>,
  isOptional = false,
): Promise<Profile> {
  for (;;) {
    const answer = await ask();
    try {
      const parsed = parseProfile({ [key]: answer }, () => 'That', Exit.usage);
      if (isOptional || key in parsed) return parsed;
    } catch (error) {
      if (!(error instanceof MossError)) throw error;
      user.warn(error.message);
    }
  }
}

async function askProvider(user: Questions, fallback: string): Promise<string> {
  const answer = await user.line('Provider', { fallback });
  return PROVIDER_NAMES[Number(answer) - 1] ?? answer;
}

export async function askForEndpoint(user: Questions, given: Profile, current: Profile): Promise<Profile> {
  const profile = { ...given };
  if (!providerOf(profile)) {
    for (const [index, name] of PROVIDER_NAMES.entries()) {
      user.tell(
        `  ${String(index + 1).padStart(2)}  ${name}${PROVIDERS[name].baseUrl ? '' : '  (llama.cpp, vLLM, LM Studio, …)'}`,
      );
    }
    Object.assign(
      profile,
      await askFor(user, 'provider', () => askProvider(user, providerOf(current) ?? PROVIDER_NAMES[0])),
    );
  }
  const provider = providerOf(profile) ?? 'openai-compatible';
  const { baseUrl, hosts } = PROVIDERS[provider];
  const earlier = providerOf(current) === provider ? current : {};
  const questions: [keyof Profile, boolean, string, string | undefined][] = [
    ['baseUrl', !hosts, 'Address, usually ending in /v1', earlier.baseUrl ?? baseUrl],
    [
      'region',
      !profile.baseUrl && !!baseUrl?.includes('{region}'),
      'AWS region',
      earlier.region ?? 'us-east-1',
    ],
  ];
  for (const [key, isNeeded, question, fallback] of questions) {
    if (isNeeded && !(key in profile))
      Object.assign(profile, await askFor(user, key, () => user.line(question, { fallback })));
  }
  return profile;
}

/** Offers the server's own list, by number. Any other name is taken too, since a list may be incomplete. */
export async function askForModel(
  user: Questions,
  at: Connection | undefined,
  usual: string | undefined,
): Promise<Profile> {
  const offered = at ? await modelsAt(at) : [];
  const listed = offered.slice(0, MOST_LISTED);
  for (const [index, model] of listed.entries())
    user.tell(`  ${String(index + 1).padStart(2)}  ${describeModel(model)}`);
  if (offered.length > listed.length)
    user.tell(`      and ${offered.length - listed.length} more: type the name`);
  return askFor(user, 'model', async () => {
    const answer = await user.line('Model', {
      fallback: usual ?? (offered.length === 1 ? offered[0]?.id : undefined),
    });
    return listed[Number(answer) - 1]?.id ?? answer;
  });
}

/** `otherwise` is what an empty answer means, if one will do. */
export function askForKey(user: Questions, otherwise: string | undefined): Promise<Profile> {
  const question = `API key (not shown${otherwise ? `; Enter for ${otherwise}` : ''})`;
  return askFor(user, 'apiKey', () => user.secret(question), otherwise !== undefined);
}
