// How often `moss check --baseline` is wrong. Usage: npm run bench:compare -- [--real N] [--jobs N] [--seed N]
import { parseArgs } from 'node:util';
import type { RunRecord } from '../../host/ledger/record.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { findRun } from '../../host/ledger/store.ts';
import { formatTable } from '../../host/view/table.ts';
import { initRepository } from '../../test/support/git.ts';
import { removeScratch, writeFiles } from '../../test/support/scratch.ts';
import { mapAtMost, onStage } from '../stage.ts';
import { type Answer, shareOf, simulate, type Trial } from './simulate.ts';

const SIMULATED = 200;
const NOISE = 0.03;
const MOST_FALSE_FAILS = 0.05;
const LEAST_FOUND = 0.9;

const number = (fallback: number) => ({ type: 'string', default: String(fallback) }) as const;
const { values } = parseArgs({ options: { real: number(18), jobs: number(3), seed: number(1) } });
const seed = Number(values.seed);

/** Sleeps between frames. Each run takes the next number from a file, and from that its own pace. */
const workload = (fps: number): string => `import random, sys, time
with open(sys.argv[1], 'a+') as runs:
    runs.write('.')
    pace = random.Random(f'{sys.argv[2]}-{runs.tell()}').gauss(1, ${NOISE})
start = time.monotonic()
for frame in range(1, 1000):
    print('MOSS frame', flush=True)
    time.sleep(max(0, start + frame / (${fps} * pace) - time.monotonic()))
`;

function compareForReal(change: number, name: string): Promise<Answer> {
  return onStage({ files: { 'app/main.py': workload(100) } }, async ({ workspace, home, sh }) => {
    initRepository(workspace);
    const run = `python3 -S main.py ${home}/runs ${name}`;
    const check = JSON.stringify({ deploy: 'app', run, expect: ['fps.mean >= 10 for 500ms'] });
    writeFiles(workspace, { 'check.yaml': check, 'app/main.py': workload(100 * (1 + change)) });
    const { output } = await sh('moss check check.yaml --device local --baseline HEAD --json 2>/dev/null');
    const { comparison }: RunRecord = JSON.parse(output);
    const { result = 'unsure', low, high } = comparison[0] ?? {};
    const pairs = entriesOf(findRun(workspace).entries, 'round_started').length / 2;
    return { result, pairs, isCovered: (low ?? NaN) <= change && change <= (high ?? NaN) };
  });
}

const TARGETS = [
  { title: 'equal builds', change: 0, isMet: (all: Answer[]) => shareOf(all, 'worse') <= MOST_FALSE_FAILS },
  { title: '10% loss', change: -0.1, isMet: (all: Answer[]) => shareOf(all, 'worse') >= LEAST_FOUND },
];
const HARDER: Record<string, Partial<Trial>> = {
  'four figures': { figures: 4 },
  'drift of 1% a run': { drift: 0.01 },
  'one run in ten upset': { upsets: 0.1 },
  '0.5% noise': { noise: 0.005 },
  '10% noise': { noise: 0.1 },
};

function rowOf(title: string, answers: Answer[], isMet?: boolean): string[] {
  const count = (result: Answer['result']): string =>
    String(Math.round(shareOf(answers, result) * answers.length));
  const pairs = answers.reduce((sum, answer) => sum + answer.pairs, 0) / answers.length;
  const covered = answers.filter(({ isCovered }) => isCovered).length;
  if (isMet === false) process.exitCode = 1;
  const counts = (['worse', 'unsure', 'same', 'better'] as const).map(count);
  const target = isMet === undefined ? '' : isMet ? 'met' : 'MISSED';
  return [title, String(answers.length), ...counts, String(covered), pairs.toFixed(1), target];
}

const rows: string[][] = [];
for (const { title, change, isMet } of TARGETS) {
  const simulated = simulate({ change, noise: NOISE }, SIMULATED, seed);
  rows.push(rowOf(`${title}, simulated`, simulated, isMet(simulated)));
  const names = Array.from({ length: Number(values.real) }, (_, index) => `${seed}-${change}-${index}`);
  const real = await mapAtMost(Number(values.jobs), names, (name) => compareForReal(change, name));
  if (real.length > 0) rows.push(rowOf(`${title}, real`, real, isMet(real)));
  for (const [how, trial] of Object.entries(HARDER))
    rows.push(rowOf(`  simulated, ${how}`, simulate({ change, noise: NOISE, ...trial }, SIMULATED, seed)));
}
removeScratch();
const header = [
  'Case',
  'Comparisons',
  'Worse',
  'Unsure',
  'Same',
  'Better',
  'Interval right',
  'Mean pairs',
  'Target',
];
console.log(formatTable(header, rows));
