import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { describeError, Exit, MossError } from '../../../../shared/error.ts';
import { MOST_FILE_BYTES } from '../../../../shared/probe-wire.ts';
import { FLEET_TIMEOUT_MS, PROBE_NAMES, askFleet } from '../../../app/device/fleet.ts';
import type { DeviceResult } from '../../../device/fleet/each.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { addFleetFlags, type FleetFlags, fleetOf } from '../../boards/fleet-flags.ts';
import { deviceContext } from '../../boards/link.ts';
import { clearLiveLine, note, print, printJson, showLiveLine } from '../../print.ts';

interface Flags extends FleetFlags {
  path?: string;
  maxBytes?: number;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  moss device fleet temperature --label site=lab
  moss device fleet file_read /etc/version --devices rdk-01,rdk-02 --json

Exits 10 if a board could not be asked, and otherwise 1 if a path could not be read on one.`;

function exitCodeOf(results: DeviceResult<unknown>[]): number {
  const errors = results.flatMap((result) => (result.ok ? [] : [result.error]));
  if (errors.length === 0) return Exit.ok;
  const wereAllAsked = errors.every((error) => error instanceof MossError && error.exitCode === Exit.failed);
  return wereAllAsked ? Exit.failed : Exit.device;
}

async function run(probe: string, argument: string | undefined, flags: Flags): Promise<void> {
  const input = { ...fleetOf(flags), probe, path: argument ?? flags.path, maxBytes: flags.maxBytes };
  const onCount = (done: number, total: number): void => showLiveLine(`${done} of ${total} boards`);
  const { name, results } = await askFleet(input, { ...deviceContext(), onCount }).finally(clearLiveLine);
  process.exitCode = exitCodeOf(results);
  if (flags.json) {
    return printJson({
      devices: results.map((each) => (each.ok ? each : { ...each, error: describeError(each.error) })),
    });
  }
  print((await import('../../../view/fleet.ts')).fleetTable(name, results));
  const steps = results.flatMap(
    (each) => (!each.ok && each.error instanceof MossError && each.error.next) || [],
  );
  for (const next of new Set(steps)) note(`Next: ${next}`);
}

export function define(command: Command): void {
  command
    .description('Ask many boards one read-only question.')
    .argument('<probe>', PROBE_NAMES.join(', '))
    .argument('[path]', 'for file_read and file_list; a relative one starts at the home folder');
  addFleetFlags(command, formatDuration(FLEET_TIMEOUT_MS))
    .option('--path <path>', 'the same as the argument')
    .option('--max-bytes <n>', 'for file_read (default: 256000)', wholeNumber(1, MOST_FILE_BYTES))
    .option('--json', 'print one JSON value')
    .addHelpText('after', EXAMPLES)
    .action(run);
}
