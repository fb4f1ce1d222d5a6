import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import type { Build } from '../../../device/deploy/build.ts';
import type { ReleaseResult } from '../../../device/deploy/release.ts';
import {
  HEALTH_TIMEOUT_MS,
  KEPT_RELEASES,
  deploy,
  describeRelease,
  scanRelease,
} from '../../../app/device/deploy.ts';
import { repeated, wholeNumber, timeLimit } from '../../../app/commands/flags.ts';
import {
  addBoardFlags,
  type BoardFlags,
  boardsAndWord,
  IN_PLACE_OF_ID,
} from '../../../app/commands/board-flags.ts';
import { deviceContext } from '../../boards/link.ts';
import { clearLiveLine, print, printJson } from '../../print.ts';
import { Exit } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';

interface Flags extends BoardFlags {
  name?: string;
  start?: string;
  health?: string;
  healthTimeout?: number;
  include?: string[];
  keep?: number;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  moss device deploy rdk-01 app --include app/model.bin
  moss device deploy rdk-01 app --name camera --start ./serve.sh --health 'curl -sf localhost:8080'
  moss device deploy --label site=lab --canary 1 app --name camera --start ./serve.sh

Exits 1 if the release failed its start or health command, and was rolled back.`;

async function run(first: string | undefined, second: string | undefined, flags: Flags): Promise<void> {
  const [boards, path] = boardsAndWord([first, second], flags, 'path to deploy');
  const { name, start, health, healthTimeout: healthTimeoutMs, include, keep, json } = flags;
  const input = { name, start, health, healthTimeoutMs, include, keep, path, workspace: currentWorkspace() };
  if (typeof boards === 'string')
    return showRelease(await deploy({ ...input, device: boards }, deviceContext()), json);
  // The files are read once, so every board gets the same build.
  let scan: Promise<Build> | undefined;
  const { changeSeveral } = await import('../../boards/releases.ts');
  return changeSeveral(
    boards,
    {
      prepare: (context) => (scan = scanRelease(input, context)),
      on: (device, context) => deploy({ ...input, device }, context, scan),
      describe: describeRelease,
    },
    json,
  );
}

export function define(command: Command): void {
  command
    .description('Make a folder or file the current release of an app on a board, or on several.')
    .usage('[options] <id> <path>')
    .argument('[id]', 'the device, unless flags choose the boards')
    .argument('[path]', 'the folder or file; only what the board lacks is sent')
    .option('--name <name>', "the app, the same from any workspace (default: from the path's name and place)")
    .option('--start <command>', 'run in the new release, once the last one started has been stopped')
    .option('--health <command>', 'must exit 0 in the new release, or the old one comes back')
    .option(
      '--health-timeout <duration>',
      `how long it is retried (default: ${formatDuration(HEALTH_TIMEOUT_MS)})`,
      timeLimit,
    )
    .option('--include <path>', 'send this although it is ignored or private; repeatable', repeated)
    .option(
      '--keep <n>',
      `releases to keep, with the current one (default: ${KEPT_RELEASES})`,
      wholeNumber(1, 100),
    )
    .option('--json', 'print one JSON value');
  addBoardFlags(command, IN_PLACE_OF_ID).addHelpText('after', EXAMPLES).action(run);
}

export function showRelease(result: ReleaseResult, asJson = false): void {
  clearLiveLine();
  process.exitCode = result.ok ? Exit.ok : Exit.failed;
  if (asJson) printJson(result);
  else print(harmless(describeRelease(result)));
}
