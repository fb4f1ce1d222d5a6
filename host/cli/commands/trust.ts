import { type Command, Option } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { currentWorkspace } from '../../../shared/paths.ts';
import { harmless } from '../../../shared/text.ts';
import { grantTrust, listTrusted, readTrust, revokeTrust } from '../../app/settings/trust.ts';
import type { Trust } from '../../config/trust.ts';
import { canAsk } from '../ask.ts';
import { print, printJson, warn } from '../print.ts';
import { askForTrust, formatGrants } from '../settings/open.ts';
import { formatTable } from '../../view/table.ts';

interface Options {
  yes?: boolean;
  status?: boolean;
  revoke?: boolean;
  list?: boolean;
  json?: boolean;
}

const STATES: Record<Trust['state'], string> = {
  unneeded: 'This workspace asks for nothing that needs trust.',
  trusted: 'This workspace is trusted, until this list changes.',
  untrusted: 'This workspace is not trusted: all of this is held back.',
  changed: 'This workspace has changed since you trusted it: all of this is held back.',
};

const EXAMPLES = `
Examples:
  moss trust             show the list, and ask
  moss trust --yes       accept it in a script
  moss trust --status    exits 1 if anything is held back`;

function list(json = false): void {
  const workspaces = listTrusted();
  if (json) return printJson({ version: 1, workspaces });
  const rows = workspaces.map(({ workspace, trustedAt }) => [
    workspace,
    new Date(trustedAt).toISOString().slice(0, 10),
  ]);
  print(rows.length > 0 ? formatTable(['Workspace', 'Trusted on'], rows) : 'No workspace is trusted.');
}

function show(trust: Trust, json = false): void {
  const { workspace, state, grants } = trust;
  // A digest of a short password could be guessed back.
  const shown = grants.map(({ kind, file, summary }) => ({ kind, file, summary }));
  if (json) printJson({ version: 1, workspace, state, grants: shown });
  else print([formatGrants(trust), STATES[state]].filter(Boolean).join('\n'));
}

async function accept(trust: Trust, { yes, json }: Options): Promise<void> {
  if (yes) {
    await grantTrust(trust);
    show({ ...trust, state: 'trusted' }, json);
  } else if (canAsk() && !json) {
    const accepted = await askForTrust(trust);
    if (accepted) await grantTrust(trust);
    print(accepted ? STATES.trusted : 'Not trusted. moss works here without those.');
    if (!accepted) process.exitCode = Exit.failed;
  } else {
    show(trust, json);
    throw new MossError(Exit.usage, 'Nobody can be asked here.', {
      next: 'Read the list, then accept it with: moss trust --yes',
    });
  }
}

async function run(options: Options): Promise<void> {
  if (options.list) return list(options.json);
  const workspace = currentWorkspace();
  if (options.revoke) {
    await revokeTrust(workspace);
    return print(harmless(`${workspace} is not trusted.`));
  }
  const trust = readTrust(workspace, { warn });
  if (trust.heldBack.length > 0 && !options.status) return accept(trust, options);
  show(trust, options.json);
  if (trust.heldBack.length > 0) process.exitCode = Exit.failed;
}

export function define(command: Command): void {
  command
    .description('See what this workspace would run, loosen or choose for you, and accept it.')
    .addOption(
      new Option('-y, --yes', 'accept the list without asking').conflicts(['status', 'revoke', 'list']),
    )
    .addOption(new Option('--status', 'only show the list').conflicts(['revoke', 'list']))
    .addOption(new Option('--revoke', 'withdraw your trust').conflicts(['list', 'json']))
    .option('--list', 'list the workspaces that you have trusted')
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(run);
}
