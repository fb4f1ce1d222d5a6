// npm run bench:profile -- [PART...] [--only TEXT] [--seconds N] [--pairs N] [--board FOLDER]
import { cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Argument, Command } from 'commander';
import type { ProfiledFunction, RunRecord } from '../../host/ledger/record.ts';
import { formatTable } from '../../host/view/table.ts';
import { newUser, ROOT } from '../../test/support/moss.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { waitFor } from '../../test/support/wait.ts';
import type { Finding } from '../board/camera.ts';
import { bootMachine, DEVICE } from '../board/machine.ts';
import { leaveNothing } from '../faults/rig.ts';
import { BUSY, type Case, CASES } from './cases.ts';
import { type Counts, perf, pySpy } from './reference.ts';

const MOST_POINTS = 5;
const MOST_SLOWDOWN = 0.03;

const command = new Command('bench:profile')
  .description(
    'Profiles workloads with a planted cause. Needs g++, perf and py-spy, and leave to attach them.',
  )
  .addArgument(new Argument('[part...]', 'default: both').choices(['causes', 'cost']))
  .option('--only <text>', 'the workloads whose file name holds this', '')
  .option('--seconds <count>', 'that each run is measured for', Number, 20)
  .option('--pairs <count>', 'of runs with and without the profiler', Number, 5)
  .option('--board <folder>', "on bench:board's virtual board, which has no compiler and no reference")
  .parse();
const { only, seconds, pairs, board } = command.opts<{
  only: string;
  seconds: number;
  pairs: number;
  board?: string;
}>();

leaveNothing();
const user = board === undefined ? newUser() : (await bootMachine(resolve(board))).user;
cpSync(join(ROOT, 'bench/profile/workloads'), join(user.workspace, 'app'), { recursive: true });
const pidFile = join(user.home, 'pid');

function start({ run, build }: Case, criterion: string, flags: string[]): ReturnType<typeof user.start> {
  const noted = board === undefined ? `echo $$ > ${pidFile}; exec ${run}` : run;
  const check = {
    deploy: 'app',
    build,
    run: noted,
    expect: [`${criterion} for ${seconds}s`],
    warmup: '1s',
    maxGap: '5s',
  };
  writeFiles(user.workspace, { 'check.yaml': JSON.stringify(check) });
  return user.start([
    'check',
    'check.yaml',
    '--device',
    board === undefined ? 'local' : DEVICE,
    '--json',
    ...flags,
  ]);
}

const nameOf = (row: ProfiledFunction): string => row.function.split('::').at(-1) ?? '';

function sharesOf(counts: Counts, names: string[]): number[] {
  const total = names.reduce((sum, name) => sum + (counts.get(name) ?? 0), 0);
  return names.map((name) => (100 * (counts.get(name) ?? 0)) / total);
}

async function findCause(one: Case): Promise<Finding[]> {
  const { file, cause, others } = one;
  const [names, isPython] = [[cause, ...others], file.endsWith('.py')];
  const started = start(one, 'fps.mean > 0', ['--profile']);
  let reference: Counts | undefined;
  if (board === undefined) {
    await waitFor('the interval', () => started.output.stderr.includes('measuring'), 120_000);
    reference = await (isPython ? pySpy : perf)(Number(readFileSync(pidFile, 'utf8')), seconds - 1, names);
  }
  const { profile }: RunRecord = JSON.parse((await started.done).stdout);
  const rows = profile ?? [];
  const rank = rows.findIndex((row) => nameOf(row) === cause) + 1;
  const ranked = {
    what: `${file}: rank of ${cause}`,
    target: '1 to 3',
    found: `${rank}`,
    holds: rank > 0 && rank <= 3,
  };
  if (!reference) return [ranked];
  // perf sees CPU time only.
  const counts = new Map(rows.map((row) => [nameOf(row), row.share * (isPython ? 1 : (row.onCpu ?? 1))]));
  const [ours, theirs] = [sharesOf(counts, names), sharesOf(reference, names)];
  const points = Math.max(...ours.map((share, index) => Math.abs(share - (theirs[index] ?? NaN))));
  const found = `${points.toFixed(1)} (${ours.map(Math.round).join('/')} against ${theirs.map(Math.round).join('/')})`;
  const what = `${file}: points from ${isPython ? 'py-spy' : 'perf'}`;
  return [ranked, { what, target: `at most ${MOST_POINTS}`, found, holds: points <= MOST_POINTS }];
}

/** In CPU time for a frame, which other programs on the machine bend less than they do the frame rate. */
async function findCost(one: Case): Promise<Finding[]> {
  const changes: number[] = [];
  for (let pair = 0; pair < pairs; pair++) {
    const spent = { with: NaN, without: NaN };
    for (const side of pair % 2 ? (['with', 'without'] as const) : (['without', 'with'] as const)) {
      const { stdout } = await start(one, 'spent.mean > 0', side === 'with' ? ['--profile'] : []).done;
      const { criteria }: RunRecord = JSON.parse(stdout);
      spent[side] = criteria[0]?.observed ?? NaN;
    }
    changes.push(spent.with / spent.without - 1);
  }
  const sorted = changes.toSorted((a, b) => a - b);
  const median = ((sorted[(pairs - 1) >> 1] ?? NaN) + (sorted[pairs >> 1] ?? NaN)) / 2;
  const percent = (change: number): string => `${(100 * change).toFixed(1)}%`;
  const found = `${percent(median)} (${sorted.map(percent).join(', ')})`;
  return [
    { what: `${one.file}: more CPU time a frame`, target: 'under 3%', found, holds: median < MOST_SLOWDOWN },
  ];
}

const findings: Finding[] = [];
for (const [part, cases, find] of [
  ['causes', CASES, findCause],
  ['cost', BUSY, findCost],
] as const) {
  if (command.args.length > 0 && !command.args.includes(part)) continue;
  for (const one of cases.filter(({ file, build }) => file.includes(only) && !(board && build))) {
    const found = await find(one);
    for (const finding of found) console.error(`${finding.what}: ${finding.found}`);
    findings.push(...found);
  }
}
const rows = findings.map(({ what, found, target, holds }) => [what, target, holds ? '' : 'MISSED', found]);
console.log(formatTable(['WHAT', 'TARGET', '', 'FOUND'], rows));
process.exit(Number(!findings.every(({ holds }) => holds)));
