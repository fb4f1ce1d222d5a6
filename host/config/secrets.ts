// Every command starts children and prints, so every command calls this. It loads no schema, to stay quick.
import { readStart } from '../../shared/read-start.ts';
import { masksFor, secretsInVariables, type Sighting } from '../../shared/secret-finding.ts';
import { keepMasked, keepSecret, keepSecretVariable } from '../../shared/secrets.ts';
import { decodeText } from '../../shared/text.ts';
import { configPath, mcpLoginsPath } from './folder.ts';
import { KEY_VARIABLES } from './providers.ts';

/** Keys of the search back ends, and keys that other programs use for the same providers. */
const OTHER_KEY_VARIABLES = [
  'BRAVE_API_KEY',
  'TAVILY_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'OPENAI_ADMIN_KEY',
  'AZURE_OPENAI_API_KEY',
  'OPENROUTER_API_KEY',
];

function storedText(path: string): string {
  try {
    return decodeText(readStart(path, 16 * 2 ** 20));
  } catch {
    // The commands that need the file say what is wrong with it.
    return '';
  }
}

/** Commands inherit these, and may print them. Nobody chose them for moss, so only what is plainly a secret counts. */
function secretsInEnvironment(): Sighting[] {
  const variables = Object.entries(process.env).map(([name, value = '']) => [name, value]);
  return [...secretsInVariables(Object.fromEntries(variables))].filter(
    ({ value, within }) => within.startsWith('://') || /^(?=.*[\dA-Z])\S{16,}$/.test(value),
  );
}

/** Withholds every known key from children, and masks it in all that is printed, stored or sent. */
export function keepKeysSecret(): void {
  for (const name of [...KEY_VARIABLES, ...OTHER_KEY_VARIABLES]) keepSecretVariable(name);
  keepMasked(masksFor(secretsInEnvironment()));
  // By pattern, because a file with a stray comma still holds its keys.
  for (const [, isVariable, value = ''] of storedText(configPath()).matchAll(
    /"apiKey(Env)?"\s*:\s*"\s*([^"\s]+)/g,
  )) {
    if (isVariable) keepSecretVariable(value);
    else keepSecret(value);
  }
  for (const [, value = ''] of storedText(mcpLoginsPath()).matchAll(/_(?:token|secret)": "([^"]+)/g))
    keepSecret(value);
}
