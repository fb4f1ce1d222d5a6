import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { release, thisVisitor } from '../../../app/device/reserve.ts';
import { reservationJson } from '../../../view/sharing.ts';
import { deviceContext } from '../../boards/link.ts';
import { print, printJson } from '../../print.ts';

async function run(id: string, { force, json }: { force?: boolean; json?: boolean }): Promise<void> {
  const { device, ended } = await release({ device: id, force }, deviceContext());
  const reader = thisVisitor();
  if (json) return printJson({ device, released: reservationJson(ended, reader) });
  if (!ended) return print(`${device} was not reserved.`);
  if (ended.key === reader.key) return print(`Released ${device}.`);
  print(
    harmless(
      `Broke the reservation of ${ended.name} on ${device}. It is on the record, and they will be told.`,
    ),
  );
}

export function define(command: Command): void {
  command
    .description('Give back a board that you reserved.')
    .argument('<id>', 'the device')
    .option('--force', "break somebody else's reservation without asking, on the record")
    .option('--json', 'print one JSON value')
    .action(run);
}
