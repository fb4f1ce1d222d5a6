// `moss check` and /check.
import type { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import type { PlanOptions } from '../../check/plan/options.ts';
import { findRun } from '../../ledger/store.ts';
import { check, type CheckSource } from '../check.ts';
import { addBoardFlags, type BoardFlags, boardChoice } from './board-flags.ts';
import { refuseFlags, repeated } from './flags.ts';
import type { CheckFrontEnd } from './front-end.ts';
import { addPlanFlags, planChoice } from './plan-flags.ts';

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

export type ReportFlags = Partial<Record<(typeof REPORTS)[number], string>>;

export interface CheckFlags
  extends BoardFlags, ReportFlags, PlanOptions, Partial<Record<(typeof INLINE)[number], string | string[]>> {
  run?: string;
  parser?: string;
  frame?: string;
  log?: string;
  new?: string;
  deploy?: string;
  json?: boolean;
  detach?: boolean;
  failFast?: boolean;
  clean?: boolean;
  profile?: boolean;
}

export function addCheckFlags(command: Command): Command {
  addBoardFlags(command.optionsGroup('Boards:'));
  return addPlanFlags(command.optionsGroup('Repeats, sweeps, baselines and shards:'))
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
    .option('--profile', 'show which functions take the time (Python, C, C++, Node)')
    .option('--clean', 'start from the deployed files alone: build afresh, and move recordings out')
    .option('--new <file>', 'try the workload of --run, and write a check to start from')
    .option('--log <file>', 'only show what the parser takes from a saved log');
}

function sourceFrom(file: string | undefined, flags: CheckFlags): CheckSource {
  const given = INLINE.filter((key) => flags[key] !== undefined);
  if (file !== undefined) {
    const [key] = given;
    if (key) refuse(`--${key} does not go with a check file.`, `Put "${key}:" in ${file}.`);
    return file;
  }
  if (flags.run === undefined || flags.expect === undefined)
    refuse('Name a check file, or give both --run and --expect.', 'moss check --help');
  return { keys: Object.fromEntries(given.map((key) => [key, flags[key]])) };
}

const LOCAL_NOTE = 'No device is registered, so this runs on "local": this machine.';

async function newCheckCommand(file: string, flags: CheckFlags, front: CheckFrontEnd): Promise<void> {
  const kept = INLINE.filter((key) => key !== 'expect');
  const isUseless = (name: string): boolean => ![...kept, 'new', 'device', 'label', 'json'].includes(name);
  refuseFlags(flags, isUseless, '--new chooses its own bounds, on one board');
  const { run } = flags;
  if (run === undefined)
    refuse('--new needs the workload.', `moss check --new ${file} --run "python3 app.py" --deploy .`);
  const { newCheck } = await import('../new-check.ts');
  const { workspace, defaultDevice } = front;
  const keys = { ...Object.fromEntries(kept.flatMap((key) => (flags[key] ? [[key, flags[key]]] : []))), run };
  const boards = {
    ...boardChoice(flags),
    defaultDevice,
    onLocalFallback: () => front.note(LOCAL_NOTE, 'dim'),
  };
  const { record, written } = await newCheck({ workspace, file, keys, ...boards }, front.watch('check'));
  await front.conclude(record);
  if (!written) return;
  const reading = written.reader
    ? `It reads the log with ${written.reader}.`
    : 'Nothing in the log is read: see docs/parsers.md.';
  front.note(`Wrote ${file}. ${reading}\nNext: tighten its bounds, and run: moss check ${shellWord(file)}`);
}

export async function checkCommand(
  file: string | undefined,
  flags: CheckFlags,
  front: CheckFrontEnd,
): Promise<void> {
  if (flags.new !== undefined) {
    if (file !== undefined)
      refuse(`--new names the file, so ${file} is one too many.`, 'Put quotes around the command of --run.');
    return newCheckCommand(flags.new, flags, front);
  }
  const { detach, failFast, clean, profile } = flags;
  const { workspace, defaultDevice } = front;
  if (detach && REPORTS.some((format) => flags[format] !== undefined))
    refuse('A detached check has no verdict to report yet.', 'Collect it, then use: moss runs export');
  // A check file runs on `local` only where that is named, so that CI never passes by measuring its runner.
  const onLocalFallback = file === undefined ? () => front.note(LOCAL_NOTE, 'dim') : undefined;
  const boards = { ...boardChoice(flags), defaultDevice, onLocalFallback };
  const input = { workspace, check: sourceFrom(file, flags), ...boards, detach, failFast, clean, profile };
  const record = await check({ ...input, ...planChoice(flags) }, front.watch('check'));
  await front.conclude(record);
  await saveReports(workspace, record.runId, flags);
}

export async function saveReports(workspace: string, runId: string, flags: ReportFlags): Promise<void> {
  for (const format of REPORTS) {
    const path = flags[format];
    if (path === undefined) continue;
    const { saveReport } = await import('../../report/export.ts');
    await saveReport(path, [findRun(workspace, runId)], format);
  }
}
