// What `device reboot` and `device power` share: their flags, and their last line.
import type { Command } from 'commander';
import { formatDuration } from '../../../shared/duration.ts';
import { timeLimit } from '../../app/commands/flags.ts';
import { BOOT_TIMEOUT_MS, type Restarted } from '../../app/device/reboot.ts';
import { print, printJson } from '../print.ts';

export interface RestartFlags {
  force?: boolean;
  wait: boolean;
  timeout?: number;
  json?: boolean;
}

export function addRestartFlags(command: Command): Command {
  return command
    .option('--force', "go ahead at once, despite others' reservations, measurements and commands")
    .option('--no-wait', 'do not wait for the board')
    .option('--timeout <duration>', `for the board (default: ${formatDuration(BOOT_TIMEOUT_MS)})`, timeLimit)
    .option('--json', 'print one JSON value');
}

/** `otherwise` is for a board that was not waited for. */
export function showRestart(restarted: Restarted, { json }: RestartFlags, otherwise: string): void {
  const { device, bootId, waitedMs } = restarted;
  if (json) return printJson(restarted);
  print(bootId === null ? `${device} ${otherwise}.` : `${device} is up, after ${formatDuration(waitedMs)}.`);
}
