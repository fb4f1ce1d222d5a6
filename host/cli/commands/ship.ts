import type { Command } from 'commander';
import { addShipFlags, shipCommand, type ShipFlags } from '../../app/commands/ship.ts';
import { shipFrontEnd } from '../checks/ship.ts';

const EXAMPLES = `
Examples:
  moss check camera.yaml --device rdk-01 && moss ship
  moss ship --label site=lab --canary 2 --junit results.xml

Exit status: 0 it runs on every board, 1 FAIL, 9 INCONCLUSIVE, 10 a board is unreachable, 2 nothing was shipped.`;

export function define(command: Command): void {
  command
    .description('Run the build that passed as a service, judge it live, and keep it or go back.')
    .argument('[run]', 'a check or goal that passed (default: the latest)');
  addShipFlags(command)
    .addHelpText('after', EXAMPLES)
    .action((run: string | undefined, flags: ShipFlags) => shipCommand(run, flags, shipFrontEnd(flags)));
}
