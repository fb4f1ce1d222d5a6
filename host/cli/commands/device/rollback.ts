import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { deviceContext } from '../../boards/link.ts';
import { showRelease } from './deploy.ts';
import { describeRelease, rollback } from '../../../app/device/deploy.ts';
import {
  addBoardFlags,
  type BoardFlags,
  boardsAndWord,
  IN_PLACE_OF_ID,
} from '../../../app/commands/board-flags.ts';

async function run(
  first: string | undefined,
  second: string | undefined,
  flags: BoardFlags & { json?: boolean },
): Promise<void> {
  const [boards, name] = boardsAndWord([first, second], flags, "app's name");
  const input = { name, workspace: currentWorkspace() };
  if (typeof boards === 'string')
    return showRelease(await rollback({ ...input, device: boards }, deviceContext()), flags.json);
  const { changeSeveral } = await import('../../boards/releases.ts');
  return changeSeveral(
    boards,
    { on: (device, context) => rollback({ ...input, device }, context), describe: describeRelease },
    flags.json,
  );
}

export function define(command: Command): void {
  command
    .description(
      'Return an app to its release before, as that was deployed, and run its start and health commands.',
    )
    .usage('[options] <id> <name>')
    .argument('[id]', 'the device, unless flags choose the boards')
    .argument('[name]', "the app's name, or the name of the folder that this workspace deployed")
    .option('--json', 'print one JSON value');
  addBoardFlags(command, IN_PLACE_OF_ID).action(run);
}
