import { Argument, type Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { duration, refuseFlags } from '../../../app/commands/flags.ts';
import { power, POWER_TIMEOUT_MS, powerOf, setPower } from '../../../app/device/power.ts';
import type { PowerAction } from '../../../device/registry/device.ts';
import { formatTable } from '../../../view/table.ts';
import { deviceContext } from '../../boards/link.ts';
import { addRestartFlags, type RestartFlags, showRestart } from '../../boards/restart.ts';
import { note, print, printJson } from '../../print.ts';

interface Flags extends RestartFlags, Partial<Record<PowerAction, string>> {
  cycleAfter?: number;
  commandTimeout?: number;
}

const SETTINGS = new Set(['on', 'off', 'cycle', 'cycleAfter', 'commandTimeout']);

const EXAMPLES = `
Examples:
  moss device power rdk-01 set --on 'labgrid-client -p rdk-01 power on' --off 'labgrid-client -p rdk-01 power off'
  moss device power rdk-01 set --cycle-after 2m
  moss device power rdk-01 cycle`;

function show(id: string, { json }: Flags): void {
  const settings = powerOf(id);
  if (json) return printJson({ device: id, power: settings });
  const { on, off, cycle, cycleAfterMs, timeoutMs } = settings;
  const times = {
    'cycle-after': cycleAfterMs && formatDuration(cycleAfterMs),
    'command-timeout': timeoutMs && formatDuration(timeoutMs),
  };
  const rows = Object.entries({ on, off, cycle, ...times }).flatMap(([name, text]) =>
    text ? [[name, text]] : [],
  );
  if (rows.length > 0) print(formatTable([], rows));
  else note(`${id} has no power commands. Give them: moss device power ${id} set --on COMMAND --off COMMAND`);
}

async function run(device: string, action: PowerAction | 'set' | undefined, flags: Flags): Promise<void> {
  const { on, off, cycle, cycleAfter: cycleAfterMs, commandTimeout: timeoutMs } = flags;
  if (action === 'set') await setPower(device, { on, off, cycle, cycleAfterMs, timeoutMs });
  else refuseFlags(flags, (name) => SETTINGS.has(name), 'Only "set" changes the settings');
  if (action === 'set' || action === undefined) return show(device, flags);
  const restarted = await power({ ...flags, device, action, timeoutMs: flags.timeout }, deviceContext());
  showRestart(restarted, flags, action === 'cycle' ? 'was power-cycled' : `was switched ${action}`);
}

export function define(command: Command): void {
  const usual = formatDuration(POWER_TIMEOUT_MS);
  command
    .description("Switch a board's power with the commands that you gave for it, and wait for the board.")
    .argument('<id>', 'the device')
    .addArgument(
      new Argument('[action]', 'default: show the commands').choices(['on', 'off', 'cycle', 'set']),
    );
  addRestartFlags(command)
    .option('--on <command>', "for set: runs on this machine, and switches the board on ('' removes it)")
    .option('--off <command>', 'for set: switches it off')
    .option('--cycle <command>', 'for set: does both (default: off, 3s, on)')
    .option(
      '--cycle-after <duration>',
      'for set: a check cycles it once after this much silence (0: never)',
      duration,
    )
    .option(
      '--command-timeout <duration>',
      `for set: how long each command may take (default: ${usual})`,
      duration,
    )
    .addHelpText('after', EXAMPLES)
    .action(run);
}
