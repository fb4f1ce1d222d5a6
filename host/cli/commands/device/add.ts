import type { Command } from 'commander';
import { MossError } from '../../../../shared/error.ts';
import { addDevice, describeDevice, type DeviceFlags } from '../../../device/registry/add.ts';
import { installKey, keyToInstall } from '../../../device/ssh/install-key.ts';
import type { LinkOptions } from '../../../device/link/link.ts';
import { findDevice } from '../../../device/registry/registry.ts';
import { formatAddress } from '../../../device/ssh/address.ts';
import type { SshTransport } from '../../../device/ssh/transport.ts';
import { testDevice } from '../../device-test.ts';
import { repeated, wholeNumber } from '../../../app/commands/flags.ts';
import { interruptSignal } from '../../interrupt.ts';
import { note, printJson } from '../../print.ts';

interface Flags extends DeviceFlags {
  replace?: boolean;
  connect: boolean;
  installKey?: boolean;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  moss device add rdk-01 sunrise@192.168.127.10 --kind rdk
  moss device add pi my-ssh-alias --label site=lab
  moss device add ci-1 ci@board.lab:2222 --password-env BOARD_PASSWORD --host-key SHA256:…`;

async function offerKey(id: string, flags: Flags, transport: SshTransport, link: LinkOptions): Promise<void> {
  if (!transport.dialler.usedPassword) return;
  const { path, exists } = keyToInstall(findDevice(id));
  const question = `\n${exists ? 'Install' : 'Create and install'} the key ${path}, so that ${id} needs no password?`;
  if (!(flags.installKey ?? (await link.prompt?.confirm(question, link.signal)))) return;
  note(`${id} now logs in with ${await installKey(id, await transport.session(), link)}.`);
}

async function add(typedId: string, address: string, flags: Flags): Promise<void> {
  const device = describeDevice(typedId, address, flags);
  const { id } = device;
  await addDevice(device, flags);
  note(`Added ${id} (${formatAddress(device)}).`);
  if (!flags.connect) return flags.json ? printJson({ id, ok: true, stages: [] }) : undefined;
  try {
    const andThen = (transport: SshTransport, link: LinkOptions): Promise<void> =>
      offerKey(id, flags, transport, link);
    await testDevice(id, { signal: interruptSignal(), json: flags.json, andThen });
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    // A board that is merely switched off must not drop out of `--all` unnoticed.
    const message = `${error.message}\n${id} stays registered. To correct it, add it again with --replace.`;
    throw new MossError(error.exitCode, message, { next: error.next, cause: error });
  }
}

export function define(command: Command): void {
  command
    .description('Register a board, pin its host key and install the agent on it.')
    .argument('<id>', 'what to call it')
    .argument('<host>', 'HOST, USER@HOST:PORT, or an alias from ~/.ssh/config')
    .option('--port <n>', 'the SSH port', wholeNumber(1, 65_535))
    .option('--user <name>', 'who to log in as (default: ~/.ssh/config; sunrise on an RDK; your own name)')
    .option('--kind <kind>', 'rdk or linux (default: linux)')
    .option('--key <file>', 'the private key (default: ssh-agent and the keys in ~/.ssh)')
    .option('--password-env <var>', 'the environment variable that holds the password')
    .option('--passphrase-env <var>', "the environment variable that holds the key's passphrase")
    .option('--jump <hosts>', 'jump hosts, as for ssh -J')
    .option('--label <k=v>', 'a label to select it by; repeatable', repeated)
    .option('--agent-dir <dir>', "the agent's folder on the board (default: ~/.moss-agent)")
    .option('--runtime <file>', 'a Node binary or official archive, for a board that has no Node')
    .option('--host-key <fingerprint>', 'accept only this host key, written SHA256:…')
    .option('--install-key', 'after a password login, install a key without asking')
    .option('--no-install-key', 'do not offer to')
    .option('--replace', 'change a device that is already registered')
    .option('--no-connect', 'only register it; the first use does the rest')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', EXAMPLES)
    .action(add);
}
