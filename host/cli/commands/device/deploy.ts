import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import type { ReleaseResult } from '../../../device/deploy/release.ts';
import { HEALTH_TIMEOUT_MS, KEPT_RELEASES, deploy, describeRelease } from '../../../app/device/deploy.ts';
import { repeated, wholeNumber, timeLimit } from '../../../app/commands/flags.ts';
import { deviceContext } from '../../boards/link.ts';
import { clearLiveLine, print, printJson } from '../../print.ts';
import { Exit } from '../../../../shared/error.ts';
import { harmless } from '../../../../shared/text.ts';

interface Flags {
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

Exits 1 if the release failed its start or health command, and was rolled back.`;

async function run(device: string, path: string, { json, healthTimeout, ...flags }: Flags): Promise<void> {
  const input = {
    ...flags,
    device,
    path,
    workspace: currentWorkspace(),
    healthTimeoutMs: healthTimeout,
  };
  showRelease(await deploy(input, deviceContext()), json);
}

export function define(command: Command): void {
  command
    .description('Make a folder or file the current release of an app on a board.')
    .argument('<id>', 'the device')
    .argument('<path>', 'the folder or file; only what the board lacks is sent')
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
    .option('--json', 'print one JSON value')
    .addHelpText('after', EXAMPLES)
    .action(run);
}

export function showRelease(result: ReleaseResult, asJson = false): void {
  clearLiveLine();
  process.exitCode = result.ok ? Exit.ok : Exit.failed;
  if (asJson) printJson(result);
  else print(harmless(describeRelease(result)));
}
