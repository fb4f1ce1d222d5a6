import type { Command } from 'commander';
import { MossError } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { addDevice, describeDevice, type DeviceFlags } from '../../../app/device/add.ts';
import { refreshSshConfig } from '../../../app/device/ssh-config.ts';
import { duration, repeated, wholeNumber } from '../../../app/commands/flags.ts';
import { askYesNo, canAsk } from '../../ask.ts';
import { note, printJson, warn } from '../../print.ts';
import { showTest } from './test.ts';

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

async function add(typedId: string, host: string, flags: Flags): Promise<void> {
  const device = describeDevice(typedId, host, flags);
  const { id } = device;
  const address = await addDevice(device, flags);
  note(`Added ${id} (${address}).`);
  await refreshSshConfig({ warn });
  if (flags.connect) await connect(id, flags);
  else if (flags.json) printJson({ id, ok: true, stages: [] });
  if (device.kind !== 'rdk' || flags.json || !canAsk()) return;
  const { offerRdkDocs } = await import('../../../app/extensions/rdk-docs.ts');
  await offerRdkDocs(currentWorkspace(), { say: note, confirm: askYesNo });
}

async function connect(id: string, flags: Flags): Promise<void> {
  try {
    await showTest({ device: id, installKey: flags.installKey ?? 'ask' }, flags.json);
    await refreshSshConfig({ warn }, id);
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
    .option('--power-on <command>', 'runs on this machine, and switches the board on')
    .option('--power-off <command>', 'switches it off')
    .option('--power-cycle <command>', 'does both (default: off, 3s, on)')
    .option('--power-cycle-after <duration>', 'a check cycles it once after this much silence', duration)
    .option('--install-key', 'after a password login, install a key without asking')
    .option('--no-install-key', 'do not offer to')
    .option('--replace', 'change a device that is already registered')
    .option('--no-connect', 'only register it; the first use does the rest')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', EXAMPLES)
    .action(add);
}
