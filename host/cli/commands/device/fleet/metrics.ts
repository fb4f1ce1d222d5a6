import type { Command } from 'commander';
import { formatDuration } from '../../../../../shared/duration.ts';
import { Exit, messageOf } from '../../../../../shared/error.ts';
import {
  DEFAULT_PORT,
  parseAddress,
  readMetrics,
  READING_TIMEOUT_MS,
  serveMetrics,
} from '../../../../app/device/metrics.ts';
import { addFleetFlags, type FleetFlags, fleetOf } from '../../../boards/fleet-flags.ts';
import { deviceContext } from '../../../boards/link.ts';
import { note, print } from '../../../print.ts';

const EXAMPLES = `
Examples:
  moss device fleet metrics --listen
  moss device fleet metrics --listen 9100 --label site=lab`;

async function run(flags: FleetFlags & { listen?: string | true }): Promise<void> {
  const { listen } = flags;
  const address =
    listen === undefined ? undefined : parseAddress(listen === true ? `${DEFAULT_PORT}` : listen);
  const { timeoutMs = READING_TIMEOUT_MS, concurrency, ...boards } = fleetOf(flags);
  const options = { ...deviceContext(), concurrency, timeoutMs };
  const onChange = (id: string, error?: unknown): void => {
    note(error === undefined ? `${id} is back.` : `${id} is down: ${messageOf(error)}`);
    if (!address) process.exitCode = Exit.device;
  };
  if (!address) return print((await readMetrics(boards, { ...options, onChange })).trimEnd());
  await serveMetrics(boards, address, {
    ...options,
    onChange,
    onReady(url, isLoopback) {
      if (!isLoopback) note('Anyone who can reach this address can read the figures.', 'yellow');
      print(`Serving ${url}`);
    },
  });
}

export function define(command: Command): void {
  command
    .description("Print the boards' load and temperature for Prometheus, or serve them.")
    .option('--listen [address]', `serve /metrics at PORT or HOST:PORT (default: 127.0.0.1:${DEFAULT_PORT})`);
  addFleetFlags(command, formatDuration(READING_TIMEOUT_MS))
    .addHelpText('after', EXAMPLES)
    .action(() => run(command.optsWithGlobals()));
}
