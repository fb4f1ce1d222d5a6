import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { loadCheck } from '../../check/definition/file.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { namesBoards } from '../../sdk/boards.ts';
import { type CheckDefinition, checkFrom } from '../../sdk/check-definition.ts';
import { check as runCheck } from '../../sdk/check.ts';
import { saveReport } from '../../sdk/runs.ts';
import { refuseFlags, repeated } from '../../app/commands/flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addBoardFlags, type BoardFlags, boardOptions } from '../../app/commands/board-flags.ts';
import { showLog } from '../measurement-log.ts';
import { note } from '../print.ts';
import { reportCheck, watchedCheck } from '../verdict-check.ts';

/** The flags that stand for the check file's keys of the same names. */
const INLINE = [
  'run',
  'expect',
  'deploy',
  'build',
  'source',
  'parser',
  'frame',
  'warmup',
  'duration',
  'startup',
  'timeout',
  'capture',
] as const;
const REPORTS = ['html', 'junit'] as const;

interface Flags extends BoardFlags, Partial<Record<(typeof INLINE)[number], string | string[]>> {
  run?: string;
  parser?: string;
  frame?: string;
  log?: string;
  json?: boolean;
  html?: string;
  junit?: string;
  detach?: boolean;
  failFast?: boolean;
  clean?: boolean;
}

const EXAMPLES = `
Examples:
  moss check camera.yaml --device rdk-01
  moss check camera.yaml --label site=lab --canary 1 --junit results.xml
  moss check --run "python3 app.py" --deploy . --expect "fps >= 30 within 2% for 10s"
  moss check --parser tros --log launch.log

Exit status: 0 PASS, 1 FAIL, 9 INCONCLUSIVE, 10 a board is unreachable, 2 bad usage.`;

function refuse(message: string, next: string): never {
  throw new MossError(Exit.usage, message, { next });
}

function definitionFrom(file: string | undefined, flags: Flags): string | CheckDefinition {
  const given = INLINE.filter((key) => flags[key] !== undefined);
  if (file !== undefined) {
    const [key] = given;
    if (key) refuse(`--${key} does not go with a check file.`, `Put "${key}:" in ${file}.`);
    return file;
  }
  if (flags.run === undefined || flags.expect === undefined) {
    refuse('Name a check file, or give both --run and --expect.', 'moss check --help');
  }
  return {
    ...Object.fromEntries(given.map((key) => [key, flags[key]])),
    run: flags.run,
    expect: flags.expect,
  };
}

async function tryParser(log: string, file: string | undefined, flags: Flags): Promise<void> {
  const isUseless = (name: string): boolean => !['log', 'parser', 'frame', 'json'].includes(name);
  refuseFlags(flags, isUseless, '--log only shows what a parser reads, and judges nothing');
  const written = file === undefined ? {} : loadCheck(file).parser;
  const { parser: name = written.name, frame = written.frame } = flags;
  await showLog(log, { ...written, name, frame }, flags);
}

async function check(file: string | undefined, flags: Flags): Promise<void> {
  if (flags.log !== undefined) return tryParser(flags.log, file, flags);
  if (flags.detach && REPORTS.some((format) => flags[format] !== undefined)) {
    refuse('A detached check has no verdict to report yet.', 'Collect it, then use: moss runs export');
  }
  const definition = definitionFrom(file, flags);
  const boards = boardOptions(flags);
  // A check file runs on `local` only where that is named, so that CI never passes by measuring its runner.
  if (file === undefined && !namesBoards(boards) && listDevices().length === 0) {
    // Bad usage gets its one message first.
    checkFrom(definition, process.cwd());
    note('No device is registered, so this runs on "local": this machine.', 'dim');
    boards.device = 'local';
  }
  const { detach, failFast, clean } = flags;
  const record = await runCheck(definition, {
    ...watchedCheck(interruptSignal()),
    ...boards,
    detach,
    failFast,
    clean,
  });
  reportCheck(realpathSync(process.cwd()), record, flags);
  for (const format of REPORTS) {
    const path = flags[format];
    if (path !== undefined) await saveReport(record.runId, format, path);
  }
}

export function define(command: Command): void {
  command
    .description('Deploy, run and measure on a board, and judge the figures.')
    .argument('[file]', 'a check file, in YAML or JSON');
  addBoardFlags(command.optionsGroup('Boards:'))
    .optionsGroup('A check without a file:')
    .option('--run <command>', 'the workload')
    .option('--expect <criterion...>', 'such as "fps >= 30 within 2% for 60s"')
    .option('--deploy <path>', 'a folder or file to copy to the board')
    .option('--build <command>', 'runs on the board before the clock starts')
    .option('--source <script>', 'sourced first (repeatable)', repeated)
    .option('--parser <name>', 'the format of the log (default: moss)')
    .option('--frame <pattern>', 'each matching line is one frame')
    .option('--warmup <time>', 'not measured, after the first sample')
    .option('--duration <time>', 'the length of the measured interval')
    .option('--startup <time>', 'how long the first sample is awaited (default: 30s)')
    .option('--timeout <time>', 'how long the workload may run')
    .option('--capture <glob>', 'files to keep as evidence (repeatable)', repeated)
    .optionsGroup('Options:')
    .option('--json', 'print the run record')
    .option('--html <file>', 'write a report with plots')
    .option('--junit <file>', 'write JUnit XML')
    .option('--detach', 'start it and leave; "moss task resume" collects the verdict')
    .option('--fail-fast', 'stop as soon as a bound is broken beyond recovery')
    .option('--clean', 'start from the deployed files alone: build afresh, and move recordings out')
    .option('--log <file>', 'only show what the parser takes from a saved log')
    .addHelpText('after', EXAMPLES)
    .action(check);
}
