// A person's terminal on a board.
import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { Exit, MossError } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import type { OpenOptions } from '../../device/link/open.ts';
import type { Terminal, TerminalExit, TerminalRequest } from '../../device/link/transport.ts';
import { isSameId, LOCAL } from '../../device/registry/device.ts';
import { findDevice, keepDeviceSecrets } from '../../device/registry/registry.ts';
import { warnIfReserved } from '../../device/sharing/standing.ts';
import { type DeviceContext, withBoard } from './board.ts';

const ASK_MS = 1000;

/** What reads piped commands, as under `ssh HOST < script`. */
export const LOGIN_SHELL = 'exec "${SHELL:-sh}" -l';

export function isLocal(device: string): boolean {
  return isSameId(device, LOCAL);
}

/** `request` is asked after the login, during which the window may have changed. The terminal is hung up after `use`. */
export function withTerminal<T>(
  device: string,
  request: () => TerminalRequest,
  context: DeviceContext,
  use: (terminal: Terminal) => Promise<T>,
): Promise<T> {
  let { onProgress } = context;
  // A shell is how a missing or frozen agent gets mended, so none is needed, and its answer is not waited for long.
  const options: OpenOptions = {
    ...context,
    needsAgent: false,
    onProgress: (progress) => onProgress?.(progress),
  };
  return withBoard(device, options, async (board) => {
    if (findDevice(board.id).lastSeen)
      await warnIfReserved(board, { ...context, signal: AbortSignal.timeout(ASK_MS) });
    // From here the screen is the board's.
    onProgress = undefined;
    const terminal = await board.transport.terminal?.(request());
    if (!terminal) throw new MossError(Exit.device, `${board.id} has no terminal to give.`);
    return use(terminal).finally(() => terminal.stream.destroy());
  });
}

/** On `local` the shell gets this process's own terminal. `hangUp` ends it. */
export function runLocalShell(command: string | undefined, hangUp: AbortSignal): Promise<TerminalExit> {
  keepDeviceSecrets();
  const isWindows = process.platform === 'win32';
  const shell = (isWindows ? process.env.ComSpec : process.env.SHELL) || (isWindows ? 'cmd.exe' : '/bin/sh');
  const options = { cwd: homedir(), env: childEnvironment(), stdio: 'inherit' } as const;
  const child =
    command === undefined
      ? spawn(shell, isWindows ? [] : ['-l'], options)
      : spawn(command, { ...options, shell });
  hangUp.addEventListener('abort', () => child.kill(isWindows ? 'SIGTERM' : 'SIGHUP'));
  return new Promise((resolve, reject) => {
    child.once('exit', (code, signal) => resolve(signal ? { signal } : { code: code ?? 0 }));
    child.once('error', (cause) =>
      reject(
        new MossError(Exit.device, `Cannot start ${shell}: ${cause.message}.`, {
          next: 'Set SHELL to your shell.',
        }),
      ),
    );
  });
}
