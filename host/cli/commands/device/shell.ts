import { constants } from 'node:os';
import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { isLocal, LOGIN_SHELL, runLocalShell, withTerminal } from '../../../app/device/shell.ts';
import type { TerminalExit, TerminalRequest } from '../../../device/link/transport.ts';
import { commandOf, runInForeground } from '../../boards/command.ts';
import { linkOptions } from '../../boards/link.ts';
import { lendTerminal, terminalSize } from '../../boards/terminal.ts';
import { note, warn } from '../../print.ts';

const EXAMPLES = `
Examples:
  moss device shell rdk-01
  moss device shell rdk-01 -- sudo vim /etc/fstab
  moss device shell rdk-01 < setup.sh     no terminal: the login shell reads the commands

To leave a link that hangs, press Enter and type ~.`;

/** As a shell gives it. */
function statusOf(exit: TerminalExit): number {
  if ('code' in exit) return exit.code;
  const [, number = 0] = Object.entries(constants.signals).find(([name]) => name === exit.signal) ?? [];
  return 128 + number;
}

async function run(device: string, command: string | undefined): Promise<number> {
  if (!process.stdin.isTTY)
    return runInForeground({ device, command: command ?? LOGIN_SHELL }, { stdin: true });
  const hangUp = new AbortController();
  const { signal } = hangUp;
  for (const name of ['SIGTERM', 'SIGHUP', 'SIGINT', 'SIGQUIT']) {
    // A local program shares this terminal, so its Ctrl+C and Ctrl+\ come here too.
    const isForProgram = isLocal(device) && (name === 'SIGINT' || name === 'SIGQUIT');
    process.on(name, () => isForProgram || hangUp.abort());
  }
  if (isLocal(device)) return statusOf(await runLocalShell(command, signal));
  const request = (): TerminalRequest => ({
    ...terminalSize(),
    term: process.env.TERM || 'xterm-256color',
    command,
  });
  const context = { ...linkOptions(signal), warn };
  const exit = await withTerminal(device, request, context, (terminal) => lendTerminal(terminal, signal));
  if (!exit) note(`Left ${device}.`, 'dim');
  return exit ? statusOf(exit) : Exit.interrupted;
}

export function define(command: Command): void {
  command
    .description("Open a terminal on a board, and exit with its shell's status.")
    .argument('<id>', 'the device, or local')
    .argument('[command...]', 'after --: run this in the terminal, in place of the login shell')
    .addHelpText('after', EXAMPLES)
    .action(async (id: string, words: string[]) => {
      process.exitCode = await run(id, words.length > 0 ? commandOf(words) : undefined);
    });
}
