import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { refuseFlags, repeated, timeLimit } from '../../../app/commands/flags.ts';
import { listReservations, reserve, thisVisitor } from '../../../app/device/reserve.ts';
import { endOf, reservationTable, standingJson } from '../../../view/sharing.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, print, printJson, warn } from '../../print.ts';

interface Flags {
  label?: string[];
  for?: number;
  note?: string;
  wait?: boolean;
  force?: boolean;
  list?: boolean;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  moss device reserve                      who has which board
  moss device reserve rdk-01 --for 2h --note 'camera bring-up'
  board=$(moss device reserve --label model=x5 --wait)

Reserving again extends. Exits 10 if no board is free.`;

async function list(device: string | undefined, flags: Flags): Promise<void> {
  const why = flags.list ? '--list reserves nothing' : 'Neither a device nor --label is given';
  refuseFlags(flags, (name) => !['label', 'list', 'json'].includes(name), why);
  const results = await listReservations({ device, labels: flags.label }, deviceContext());
  if (results.some(({ ok }) => !ok)) process.exitCode = Exit.device;
  if (flags.json) printJson({ devices: results.map((result) => standingJson(result, thisVisitor())) });
  else print(reservationTable(results, thisVisitor()));
}

async function run(named: string | undefined, flags: Flags): Promise<void> {
  if (flags.list || (named === undefined && !flags.label)) return list(named, flags);
  const input = { ...flags, device: named, labels: flags.label, forMs: flags.for };
  const data = await reserve(input, deviceContext());
  const { device, reservation, before, measuring } = data;
  const reader = thisVisitor();
  if (before && before.key !== reader.key) warn(`Broke the reservation of ${before.name}, who will be told.`);
  if (reservation) note(`${device} is yours until ${endOf(reservation, reader)}.`);
  if (measuring) warn(`A measurement that began earlier runs to its end: ${measuring}`);
  if (flags.json) printJson(standingJson({ id: device, ok: true, data }, reader));
  else if (named === undefined || !process.stdout.isTTY) print(device);
}

export function define(command: Command): void {
  command
    .description("Keep a board for yourself: others' checks and deploys wait. Alone, it shows who has which.")
    .argument('[id]', 'the device')
    .option('--label <k=v>', 'any free board with this label, whose id is printed; repeatable', repeated)
    .option('--for <duration>', 'from now (default: 1h; at most 7d)', timeLimit)
    .option('--note <text>', 'shown to those who wait')
    .option('--wait', 'wait until a board is free')
    .option('--force', "break somebody else's reservation, on the record")
    .option('--list', 'only show who has these boards')
    .option('--json', 'print one JSON value')
    .addHelpText('after', EXAMPLES)
    .action(run);
}
