import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { Exit, hasCode } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { plural } from '../../../../shared/text.ts';
import { EXPORT_FORMATS, type ExportFormat, exportRuns, saveReport } from '../../../report/export.ts';
import { note, printError } from '../../print.ts';
import { addRunFilterFlags, type RunFilterFlags } from '../../runs/filter-flags.ts';
import { chooseRuns } from '../../../app/runs/read.ts';

interface Options extends RunFilterFlags {
  format?: ExportFormat;
  output?: string;
  json?: boolean;
  all?: boolean;
}

function formatFor({ format, json, output = '' }: Options): ExportFormat {
  const extension = extname(output).slice(1).toLowerCase();
  const named = { xml: 'junit', htm: 'html' }[extension] ?? extension;
  return format ?? (json ? 'json' : (EXPORT_FORMATS.find((known) => known === named) ?? 'md'));
}

async function exportTo(references: string[], options: Options): Promise<void> {
  const { all, kind, status, since, limit } = options;
  const query = { workspace: currentWorkspace(), ids: references, all, kind, status, since, limit };
  // An export that quietly lacked a damaged run could be green where the truth is not.
  const runs = chooseRuns(query, (error) => {
    printError(error.message, error.next);
    process.exitCode = Exit.unproven;
  });
  const format = formatFor(options);
  if (options.output === undefined || options.output === '-') {
    await pipeline(exportRuns(runs, format), process.stdout, { end: false }).catch((error: unknown) => {
      if (!hasCode(error, 'EPIPE')) throw error;
    });
    return;
  }
  await saveReport(options.output, runs, format);
  note(`Wrote ${plural(runs.length, 'run')} to ${options.output}.`, 'dim');
}

export function define(command: Command): void {
  command
    .description('Write runs as Markdown, JSON, HTML with plots, JUnit, or CSV of the samples.')
    .argument('[id...]', 'the runs; without any or a filter, the latest')
    .addOption(
      new Option('--format <format>', "default: the output's extension, or md").choices(EXPORT_FORMATS),
    )
    .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
    .option('-o, --output <file>', 'write to a file, not to stdout')
    .option('--all', 'every run');
  addRunFilterFlags(command)
    .addHelpText(
      'after',
      '\nExamples:\n  moss runs export latest -o report.html\n  moss runs export --kind check --since 1d --format junit',
    )
    .action(exportTo);
}
