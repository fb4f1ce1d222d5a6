// One entry of an mcp.json, in the form that Claude Code and Cursor read too.
import * as z from 'zod';
import { parseDuration } from '../../../shared/duration.ts';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { describeIssues } from '../../config/complaints.ts';

const START_MS = 30_000;
const CALL_MS = 120_000;
const LONGEST_MS = 86_400_000;
const TYPES = ['stdio', 'http', 'streamablehttp', 'sse'] as const;
const SECRET_NAME = /key|token|secret|password|authorization|credential/i;
/** Masking a shorter value would garble ordinary text. */
const SHORTEST_SECRET = 8;

const word = z.union([z.string(), z.number(), z.boolean()], 'it must be text').transform(String);
const words = z.record(z.string(), word).default({});
const kind = z
  .string()
  .transform((text) => text.toLowerCase().replaceAll(/[^a-z]/g, ''))
  .pipe(z.enum(TYPES, 'it must be stdio or http'))
  .optional();
const WITH_UNIT = 'it must be a duration up to 24h, such as "30s"';
const duration = z
  .string(WITH_UNIT)
  .transform(parseDuration)
  .pipe(z.number(WITH_UNIT).positive(WITH_UNIT).max(LONGEST_MS, WITH_UNIT));

/** Keys that only other programs read are passed over. */
const entrySchema = z.object({
  type: kind,
  transport: kind,
  command: z.string().trim().min(1).optional(),
  args: z.array(word).default([]),
  env: words,
  cwd: z.string().optional(),
  url: z.string().trim().optional(),
  headers: words,
  oauth: z
    .object({
      clientId: z.string().optional(),
      clientSecret: z.string().optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
      scope: z.string().optional(),
    })
    .default({}),
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
  startTimeout: duration.default(START_MS),
  callTimeout: duration.default(CALL_MS),
});

export type ServerEntry = z.output<typeof entrySchema>;

export interface Program {
  type: 'stdio';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string | undefined;
}

export interface Endpoint {
  type: 'http';
  url: string;
  headers: Record<string, string>;
  oauth: ServerEntry['oauth'];
}

/** An entry with its variables filled in. `secrets` are its values that no result or message may show. */
export type Definition = (Program | Endpoint) & { startMs: number; callMs: number; secrets: string[] };

function invalid(why: string, next = 'docs/mcp.md shows the format.'): MossError {
  return new MossError(Exit.config, `Its entry is not valid: ${why}`, { next });
}

export function parseEntry(written: unknown): ServerEntry {
  const parsed = entrySchema.safeParse(written);
  if (!parsed.success) throw invalid(describeIssues(parsed.error, entrySchema));
  const { command, url, transport, type = transport } = parsed.data;
  if (type === 'sse')
    throw invalid('moss does not speak the older SSE transport.', 'Use its streamable HTTP address.');
  if ((command === undefined) === (url === undefined)) throw invalid('it needs either "command" or "url".');
  if (type !== undefined && (type === 'stdio') !== (url === undefined))
    throw invalid(`its type needs "${type === 'stdio' ? 'command' : 'url'}".`);
  return parsed.data;
}

/** Fills in `${NAME}`, `${NAME:-default}` and `${env:NAME}`, from the variables that any child of moss gets. */
function expand(text: string, workspace: string, secrets: string[]): string {
  const variables = childEnvironment({ workspaceFolder: workspace });
  return text.replaceAll(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    if (process.env[name] && variables[name] === undefined) {
      throw invalid(
        `${name} holds a key or password of moss's own, which no server gets.`,
        'Give the server a key of its own, in a variable of another name.',
      );
    }
    const value = variables[name] || (fallback ?? variables[name]);
    if (value === undefined) throw invalid(`the variable ${name} is not set.`, `Set ${name}.`);
    if (SECRET_NAME.test(name)) secrets.push(value);
    return value;
  });
}

function checkedUrl(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid('its url must begin with https:// or http://.');
  if (url.username || url.password) throw invalid('its url holds a login.', 'Put that in "headers".');
  return url.href;
}

/** Header errors quote the value, which may be a key. */
function checkedHeaders(headers: Record<string, string>): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || !/^[\t -~]*$/.test(value.trim()))
      throw invalid(`the header "${name}" has a character that HTTP does not allow.`);
  }
  return headers;
}

/** Throws where a variable is missing or withheld. */
export function defineServer(entry: ServerEntry, workspace: string): Definition {
  const found: string[] = [];
  const fill = (text: string): string => expand(text, workspace, found);
  const fillAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(values).map(([name, written]) => {
        const value = fill(written);
        if (SECRET_NAME.test(name)) found.push(value.replace(/^(Bearer|Basic) +/i, ''));
        return [name, value];
      }),
    );
  const { command = '', args, env, cwd, url, headers, oauth } = entry;
  const target: Program | Endpoint =
    url === undefined
      ? {
          type: 'stdio',
          command: fill(command),
          args: args.map(fill),
          env: fillAll(env),
          cwd: cwd && fill(cwd),
        }
      : {
          type: 'http',
          url: checkedUrl(fill(url)),
          headers: checkedHeaders(fillAll(headers)),
          oauth: { ...oauth, clientSecret: oauth.clientSecret && fill(oauth.clientSecret) },
        };
  const secrets = found.filter((value) => value.length >= SHORTEST_SECRET);
  return { ...target, startMs: entry.startTimeout, callMs: entry.callTimeout, secrets };
}

/** Throws unless the entry is of a server with an address. */
export function endpointOf(written: unknown, workspace: string): Endpoint {
  const definition = defineServer(parseEntry(written), workspace);
  if (definition.type === 'http') return definition;
  refuse('That server is a program on this machine, so it has no login.', 'Give it its key in "env".');
}
