import { type Command, Option } from 'commander';
import { Exit, refuse } from '../../../../shared/error.ts';
import { formatBytes } from '../../../../shared/size.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { copy, type CopyReport } from '../../../app/device/copy.ts';
import { deviceContext } from '../../boards/link.ts';
import { clearLiveLine, print, printError, printJson, warn } from '../../print.ts';

const EXAMPLES = `
Things land as with cp -r, and keep their modes and times. A path on a board starts at its home folder.
After a cut, run the same command again: what has arrived does not travel twice.

Examples:
  moss device cp model.bin rdk-01:models/
  moss device cp rdk-01:/var/log/camera .
  moss device cp 'rdk-01:bags/*.mcap' bags
  moss device cp src/. rdk-01:app             what src holds, not src itself

Exits 1 if anything could not be copied.`;

function summaryOf({ device, toBoard, path, files, unchanged, bytes, travelledBytes }: CopyReport): string {
  const place = toBoard ? `${device}:${path}` : path;
  const kept = unchanged > 0 ? `${unchanged} already there, ` : '';
  return `Copied ${plural(files, 'file')} (${formatBytes(bytes)}) to ${place}: ${kept}${formatBytes(travelledBytes)} travelled.`;
}

async function run(paths: string[], { json }: { json?: boolean }): Promise<void> {
  const [sources, destination] = [paths.slice(0, -1), paths.at(-1)];
  if (sources.length === 0 || destination === undefined)
    refuse('A copy needs a source and a destination.', 'moss device cp FILE ID:PATH');
  const report = await copy({ sources, destination }, deviceContext());
  clearLiveLine();
  for (const path of report.skipped) warn(`Left out, as a device, socket or pipe: ${path}`);
  for (const problem of report.problems) printError(problem);
  process.exitCode = report.problems.length > 0 ? Exit.failed : Exit.ok;
  if (json) printJson(report);
  else if (report.files > 0 || report.problems.length === 0) print(harmless(summaryOf(report)));
}

export function define(command: Command): void {
  command
    .description('Copy files and folders to or from a board, verified and resumable.')
    .usage('[options] <source...> <destination>')
    .argument('<paths...>', 'the sources, then the destination; one side is written ID:PATH')
    .option('--json', 'print one JSON value')
    .addHelpText('after', EXAMPLES)
    .action(run);
  // What people type for scp and rsync, and what a copy does anyway.
  for (const flag of ['-r', '-R', '-p', '-a']) command.addOption(new Option(flag).hideHelp());
}
