import type { Command } from 'commander';
import { refuse } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import { addServer, SCOPES, type ServerScope } from '../../../app/extensions/mcp-edit.ts';
import { oneOf, repeated, wholeNumber } from '../../../app/commands/flags.ts';
import { note, print } from '../../print.ts';
import { openSettings } from '../../settings/open.ts';
import { scopeInForce } from '../../../app/extensions/mcp.ts';

const SEE_HELP = 'moss mcp add --help';

const HELP = `
Examples:
  moss mcp add rdk-docs -- npx -y rdk-docs-mcp@latest
  moss mcp add tracker --env 'TRACKER_TOKEN=\${TRACKER_TOKEN}' -- tracker-mcp --stdio
  moss mcp add wiki https://wiki.example.com/mcp --header 'Authorization: Bearer \${WIKI_TOKEN}'`;

interface Flags {
  scope?: ServerScope;
  transport?: string;
  env?: string[];
  header?: string[];
  clientId?: string;
  callbackPort?: number;
}

/** A complaint does not quote the text, which may be a key. */
function pairs(
  texts: string[] | undefined,
  pattern: RegExp,
  form: string,
): Record<string, string> | undefined {
  const entries = texts?.map(
    (text) => pattern.exec(text)?.slice(1) ?? refuse(`Write it as ${form}.`, SEE_HELP),
  );
  return entries && Object.fromEntries(entries);
}

function entryOf([first = '', ...args]: string[], flags: Flags): object {
  const { transport, env, header, clientId, callbackPort } = flags;
  const oauth = (clientId ?? callbackPort) === undefined ? undefined : { clientId, callbackPort };
  if (transport ? transport === 'stdio' : !/^https?:\/\//i.test(first)) {
    if (header || oauth)
      refuse('--header, --client-id and --callback-port are for a server with an address.', SEE_HELP);
    if (first.includes('://')) refuse('An address must begin with https:// or http://.', SEE_HELP);
    return { command: first, args, env: pairs(env, /^\s*(\w+)=(.*)$/s, '--env NAME=VALUE') };
  }
  if (env || args.length > 0) refuse('A server with an address takes no arguments and no --env.', SEE_HELP);
  const headers = pairs(header, /^\s*([\w-]+)\s*:\s*(.*)$/s, "--header 'Name: value'");
  return { type: 'http', url: first, headers, oauth };
}

async function add(name: string, target: string[], flags: Flags): Promise<void> {
  const { scope = 'user' } = flags;
  const path = await addServer(currentWorkspace(), scope, name, entryOf(target, flags));
  print(harmless(`Added ${name} to ${path}`));
  const settings = await openSettings();
  if (scope === 'workspace' && settings.trust.heldBack.length > 0) return;
  const isHidden = scopeInForce(settings, name) !== scope;
  note(isHidden ? `Your own server named ${name} is used in its place.` : `Next: moss mcp test ${name}`);
}

export function define(command: Command): void {
  command
    .description('Add a server: a command after --, or an address.')
    .argument('<name>')
    .argument('<command-or-url...>')
    .option(
      '-s, --scope <scope>',
      "user (the default), or workspace for this folder's .moss/mcp.json",
      oneOf(SCOPES),
    )
    .option(
      '-t, --transport <kind>',
      'stdio or http (default: http for an address)',
      oneOf(['stdio', 'http']),
    )
    .option('-e, --env <NAME=VALUE>', 'a variable for the command; repeatable', repeated)
    .option('-H, --header <header>', "such as 'X-Team: vision'; repeatable", repeated)
    .option('--client-id <id>', 'for a login where clients cannot register themselves')
    .option(
      '--callback-port <port>',
      'the port that such a client is registered with',
      wholeNumber(1, 65_535),
    )
    .addHelpText('after', HELP)
    .action(add);
}
