import type { Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import {
  addBoardFlags,
  type BoardFlags,
  boardsAndWord,
  IN_PLACE_OF_ID,
} from '../../../app/commands/board-flags.ts';
import type { DeviceContext } from '../../../app/device/board.ts';
import { restartApp, type Restarted } from '../../../app/device/restart.ts';
import { deviceContext } from '../../boards/link.ts';
import { print, printJson } from '../../print.ts';

function describeRestart({ ok, device, name, release, failure, output, warnings }: Restarted): string {
  const lines = ok
    ? [`Restarted ${name} on ${device}, at release ${release}.`]
    : [
        `${name} did not come up on ${device}: ${failure}`,
        ...output
          .split('\n')
          .filter(Boolean)
          .map((line) => `  ${line}`),
      ];
  return [...lines, ...warnings].join('\n');
}

async function run(
  first: string | undefined,
  second: string | undefined,
  flags: BoardFlags & { json?: boolean },
): Promise<void> {
  const [boards, name] = boardsAndWord([first, second], flags, "app's name");
  const on = (device: string, context: DeviceContext): Promise<Restarted> =>
    restartApp({ device, name, workspace: currentWorkspace() }, context);
  if (typeof boards !== 'string')
    return (await import('../../boards/releases.ts')).changeSeveral(
      boards,
      { on, describe: describeRestart },
      flags.json,
    );
  const result = await on(boards, deviceContext());
  process.exitCode = result.ok ? Exit.ok : Exit.failed;
  if (flags.json) printJson(result);
  else print(harmless(describeRestart(result)));
}

export function define(command: Command): void {
  command
    .description("Start an app's current release anew, also one that is stopped or has failed.")
    .usage('[options] <id> <name>')
    .argument('[id]', 'the device, unless flags choose the boards')
    .argument('[name]', 'the app')
    .option('--json', 'print one JSON value');
  addBoardFlags(command, IN_PLACE_OF_ID).action(run);
}
