// Work on the host alone, at sizes that real projects reach. It has no peer, so each figure stands against a budget.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { initRepository } from '../../test/support/git.ts';
import { call, startModel } from '../../test/support/model.ts';
import { newUser } from '../../test/support/moss.ts';
import { scratch } from '../../test/support/scratch.ts';
import { moss } from './lab.ts';
import { costOf, median, type Comparison, type Cost } from './timing.ts';

const FILES = 95_000;
const SAMPLES = 5_000_000;
const ROUNDS = 3;
const GOAL = moss('goal', 'Make it so.', '--accept', 'sh test.sh');
const PROJECT = { 'app.py': 'RATE = 30\n', 'tests/test_app.py': 'import app\nassert app.RATE\n' };

const against = (work: string, unit: string, budget: number, values: number[]): Comparison => ({
  work,
  unit,
  moss: median(values),
  peerName: 'budget',
  peer: budget,
  target: 1,
});

function writeMany(folder: string): void {
  for (let index = 0; index < FILES; index++) {
    const parent = join(folder, `part${Math.floor(index / 2000)}`, `set${Math.floor(index / 50)}`);
    if (index % 50 === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `file${index}.${['py', 'json', 'txt'][index % 3]}`), `value = ${index}\n`);
  }
}

/** Goals that write one file, after a first that is not counted. `startMs` is the time until the model is asked. */
async function goalsBeside(ignored: string): Promise<(Cost & { startMs: number })[]> {
  const model = await startModel([], { otherwise: 'Done.' });
  const user = newUser({ ...PROJECT, '.gitignore': ignored }, model.env);
  writeMany(join(user.workspace, 'data'));
  initRepository(user.workspace);
  const costs = [];
  try {
    while (costs.length <= ROUNDS) {
      const startedAt = performance.now();
      let startMs = NaN;
      model.script.push(() => {
        startMs = performance.now() - startedAt;
        return call('write_file', { path: `app${costs.length}.txt`, content: 'fixed\n' });
      });
      writeFileSync(join(user.workspace, 'test.sh'), `grep -q fixed app${costs.length}.txt\n`);
      costs.push({ ...(await costOf(user, GOAL)), startMs });
    }
  } finally {
    await model.close();
  }
  return costs.slice(1);
}

export async function largeWorkspaces(): Promise<Comparison[]> {
  const [ignored, tracked] = [await goalsBeside('data/\n'), await goalsBeside('')];
  const starts = ignored.map(({ startMs }) => startMs);
  const cpu = tracked.map(({ cpuMs }) => cpuMs);
  return [
    against("a goal's start beside 95,000 ignored files", 'ms', 1000, starts),
    against('CPU of a second goal in 95,000 tracked files', 'ms', 4000, cpu),
  ];
}

export async function longMeasurement(): Promise<Comparison[]> {
  // Bundled, so that the TypeScript loader's time and memory are not counted.
  const script = join(scratch(), 'long-measurement.cjs');
  const source = join(import.meta.dirname, 'long-measurement.ts');
  await build({ entryPoints: [source], outfile: script, bundle: true, platform: 'node', logLevel: 'error' });
  const [judged, drawn]: [Cost[], Cost[]] = [[], []];
  while (judged.length < ROUNDS) {
    const user = newUser();
    judged.push(await costOf(user, [process.execPath, script, String(SAMPLES)]));
    drawn.push(await costOf(user, moss('runs', 'export', 'latest', '--output', 'report.html')));
  }
  const rows = (work: string, costs: Cost[]): Comparison[] => [
    against(
      work,
      'ms',
      8000,
      costs.map(({ ms }) => ms),
    ),
    against(
      work,
      'MB',
      250,
      costs.map(({ mb }) => mb),
    ),
  ];
  return [
    ...rows('5 million samples: judge, store and print', judged),
    ...rows('5 million samples: read, judge and draw', drawn),
  ];
}
