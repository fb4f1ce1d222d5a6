import type { Command } from 'commander';
import { repeated, wholeNumber, timeLimit } from '../../app/commands/flags.ts';
import { DEFAULT_CONCURRENCY, type FleetInput } from '../../app/device/fleet.ts';

export interface FleetFlags {
  devices?: string[];
  label?: string[];
  all?: boolean;
  concurrency?: number;
  timeout?: number;
}

export function addFleetFlags(command: Command, defaultTimeout: string): Command {
  return command
    .option('--devices <a,b>', 'only these boards, in this order', repeated)
    .option('--label <k=v>', 'only boards with this label; repeat it to require several', repeated)
    .option('--all', 'every registered board (the default)')
    .option(
      '--concurrency <n>',
      `boards dialled at once (default: ${DEFAULT_CONCURRENCY})`,
      wholeNumber(1, 1000),
    )
    .option('--timeout <duration>', `for each board (default: ${defaultTimeout})`, timeLimit);
}

export function fleetOf({ devices, label, all, concurrency, timeout }: FleetFlags): FleetInput {
  return { devices, labels: label, all, concurrency, timeoutMs: timeout };
}
