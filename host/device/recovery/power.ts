// A device's power commands. They come from the user's list of devices alone, and run on this machine.
import { setTimeout } from 'node:timers/promises';
import { formatDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import { configDir } from '../../config/folder.ts';
import { runShell } from '../../workspace/shell/run.ts';
import { type Device, type PowerAction, stepsFor } from '../registry/device.ts';

export const POWER_TIMEOUT_MS = 60_000;

/** Long enough for a board's capacitors to drain. */
const OFF_MS = 3000;
const SHOWN_OUTPUT = 2000;

async function runPowerCommand(device: Device, step: PowerAction, signal?: AbortSignal): Promise<void> {
  const { id, power: { [step]: command = '', timeoutMs = POWER_TIMEOUT_MS } = {} } = device;
  // In the workspace, `./plug.sh` or `python3 -m plug` would run what a checkout holds.
  const place = { cwd: configDir(), env: { MOSS_DEVICE: id } };
  const { exitCode, output } = await runShell(command, { ...place, signal, timeoutMs, role: 'task' });
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  const how =
    exitCode === null ? `had not ended after ${formatDuration(timeoutMs)}` : `failed with status ${exitCode}`;
  const said = harmless(maskSecrets(output)).slice(-SHOWN_OUTPUT);
  throw new MossError(Exit.device, `The power-${step} command of ${id} ${how}.\n${said}`.trim(), {
    next: `To change it: moss device power ${id} set --${step} COMMAND`,
  });
}

/** Throws unless the device has the commands for it. */
export function requirePower({ id, power }: Device, action: PowerAction): PowerAction[] {
  const steps = stepsFor(power, action);
  if (steps) return steps;
  throw new MossError(Exit.config, `${id} has no command for power ${action}.`, {
    next: `moss device power ${id} set --${action} COMMAND`,
  });
}

export async function switchPower(device: Device, action: PowerAction, signal?: AbortSignal): Promise<void> {
  const [first = action, second] = requirePower(device, action);
  signal?.throwIfAborted();
  // A cycle is not interrupted, which would leave the board off.
  await runPowerCommand(device, first, action === 'cycle' ? undefined : signal);
  if (second) await setTimeout(OFF_MS).then(() => runPowerCommand(device, second));
}
