import type { Command } from 'commander';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { deviceContext } from '../../boards/link.ts';
import { showRelease } from './deploy.ts';
import { rollback } from '../../../app/device/deploy.ts';

async function run(device: string, name: string, { json }: { json?: boolean }): Promise<void> {
  showRelease(await rollback({ device, name, workspace: currentWorkspace() }, deviceContext()), json);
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
