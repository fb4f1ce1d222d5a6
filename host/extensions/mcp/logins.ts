// OAuth tokens, in the user's config folder. They are filed by address, since any checkout can reuse a name.
import * as z from 'zod';
import { keepSecret } from '../../../shared/secrets.ts';
import { mcpLoginsPath } from '../../config/folder.ts';
import { readJsonFile, updateJsonFile } from '../../config/json-file.ts';

const FORMAT = { version: 1 };

const text = z.string().optional();
const loginSchema = z.object({
  client: z.looseObject({ client_id: z.string(), client_secret: text }),
  tokens: z.looseObject({
    access_token: z.string(),
    token_type: z.string(),
    refresh_token: text,
    id_token: text,
  }),
  redirectUrl: z.string(),
});
const fileSchema = z.object({
  version: z.literal(FORMAT.version),
  logins: z.record(z.string(), loginSchema),
});

export type Login = z.output<typeof loginSchema>;

function keepSecretsOf({ client, tokens }: Login): void {
  for (const value of [client.client_secret, tokens.access_token, tokens.refresh_token, tokens.id_token])
    keepSecret(value ?? '');
}

export function readLogin(url: string): Login | undefined {
  const login = readJsonFile(mcpLoginsPath(), fileSchema, FORMAT)?.logins[url];
  if (login) keepSecretsOf(login);
  return login;
}

export async function storeLogin(url: string, login: Login | undefined): Promise<void> {
  if (login) keepSecretsOf(login);
  await updateJsonFile(
    mcpLoginsPath(),
    fileSchema,
    (file) => {
      const { [url]: _, ...others } = file?.logins ?? {};
      return { ...FORMAT, logins: login ? { ...others, [url]: login } : others };
    },
    FORMAT,
  );
}

/** Whether there was one. */
export async function forgetLogin(url: string): Promise<boolean> {
  if (!readLogin(url)) return false;
  await storeLogin(url, undefined);
  return true;
}
