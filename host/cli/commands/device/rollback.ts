import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { rollBack } from '../../../device/deploy/release.ts';
import { openDevice } from '../../../device/link/open.ts';
import { interruptSignal } from '../../interrupt.ts';
import { linkOptions } from '../../link.ts';
import { showRelease, uploadOptions } from '../../release.ts';

async function run(id: string, name: string, { json }: { json?: boolean }): Promise<void> {
  const link = linkOptions(interruptSignal());
  const board = await openDevice(id, link);
  const options = { ...uploadOptions(link), workspace: currentWorkspace() };
  showRelease(await rollBack(board, name, options).finally(() => board.close()), json);
}

export function define(command: Command): void {
  command
    .description(
      'Return an app to its release before, as that was deployed, and run its start and health commands.',
    )
    .argument('<id>', 'the device')
    .argument('<name>', "the app's name, or the name of the folder that this workspace deployed")
    .option('--json', 'print one JSON value')
    .action(run);
}
