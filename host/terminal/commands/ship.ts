import { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { addShipFlags, shipCommand, type ShipFlags } from '../../app/commands/ship.ts';
import { showCommand } from '../cli.ts';
import type { Session } from '../session.ts';
import { parseFlags, runShared } from '../shared-commands.ts';
import { splitWords } from '../typed.ts';

const EXAMPLE = '/ship --label site=lab';

export function runShip(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const words = splitWords(text);
  const command = parseFlags(addShipFlags(new Command()), words, EXAMPLE);
  const [[run, ...others], flags] = [command.args, command.opts<ShipFlags>()];
  if (others.length > 0) refuse('Name one run, or none for the latest.', EXAMPLE);
  // A shipment takes none of the session's flags for a model.
  const detach = (): Promise<void> => showCommand(session, ['ship', ...words], signal);
  return runShared(session, { flags: { json: flags.json } }, signal, (front) =>
    shipCommand(run, flags, { ...front, detach }),
  );
}
