import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { notesOn, scanBuild, type Build } from '../../../device/deploy/build.ts';
import {
  checkDeploy,
  deployRelease,
  HEALTH_TIMEOUT_MS,
  KEPT_RELEASES,
} from '../../../device/deploy/release.ts';
import { logInDuring } from '../../../device/link/open.ts';
import { repeated, wholeNumber } from '../../../app/commands/flags.ts';
import { timeLimit } from '../../time-limit.ts';
import { interruptSignal } from '../../interrupt.ts';
import { linkOptions } from '../../link.ts';
import { note } from '../../print.ts';
import { showRelease, uploadOptions } from '../../release.ts';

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

async function run(
  id: string,
  path: string,
  { include, json, healthTimeout, ...flags }: Flags,
): Promise<void> {
  const link = linkOptions(interruptSignal());
  const workspace = currentWorkspace();
  async function scan(): Promise<Build> {
    const build = await scanBuild(path, { signal: link.signal, workspace, include });
    for (const text of notesOn(build)) note(text, 'dim');
    checkDeploy(build, flags);
    return build;
  }
  const [build, board] = await logInDuring(scan(), id, link);
  const options = { ...flags, ...uploadOptions(link), workspace, healthTimeoutMs: healthTimeout };
  const result = await deployRelease(board, build, options).finally(() => board.close());
  const report = { ...result, leftOut: build.leftOut };
  showRelease(report, json);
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
