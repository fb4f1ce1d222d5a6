// npm run bench:soak [-- --for 20m] [--csv FILE]
// One long check and a Prometheus exporter share an agent, while the cable is cut and other commands come and go.
import { writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { duration } from '../../host/app/commands/flags.ts';
import { formatTable } from '../../host/view/table.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { waitFor } from '../../test/support/wait.ts';
import { growthOf, readProcess, type Reading } from './growth.ts';
import { sampleProblems, storedMeasurements } from './oracles.ts';
import { DEVICE, leaveNothing, startRig, type Rig } from './rig.ts';

const TICK_MS = 5000;
/** Every half minute the cable is cut, and a command or a deploy runs. */
const TICKS_A_CYCLE = 6;

const CAMERA = `
const start = performance.now();
let n = 0;
(function tick() {
  console.log('MOSS frame latency=5 n=' + ++n);
  setTimeout(tick, start + (n * 1000) / 30 - performance.now());
})();`;

async function visit(rig: Rig, cycle: number): Promise<void> {
  writeFiles(rig.outside(rig.host.disk), { 'service/version': String(cycle) });
  const deploy = ['device', 'deploy', DEVICE, 'service', '--health', 'cat version'];
  const { code, stderr } = await rig.moss(cycle % 2 ? deploy : ['device', 'exec', DEVICE, '--', 'uname'])
    .done;
  if (code !== 0) throw new Error(`A command exited ${code}: ${stderr}`);
}

function report(readings: Map<string, Reading[]>, ms: number): boolean {
  const growths = [...readings].map(([name, all]) => ({ name, all, ...growthOf(all) }));
  const rows = growths.map(({ name, all, early, late, isFlat }) => [
    name,
    `${early.rssMb.toFixed(1)} → ${late.rssMb.toFixed(1)}`,
    `${early.descriptors} → ${late.descriptors}`,
    `${((((all.at(-1)?.cpuSeconds ?? 0) - (all[0]?.cpuSeconds ?? 0)) * 100_000) / ms).toFixed(1)}%`,
    isFlat ? 'flat' : 'GROWS',
  ]);
  console.log(formatTable(['PROCESS', 'MEMORY (MB)', 'DESCRIPTORS', 'CPU', ''], rows));
  return growths.every(({ isFlat }) => isFlat);
}

function csvOf(readings: Map<string, Reading[]>): string {
  const rows = [...readings].flatMap(([name, all]) =>
    all.map(({ rssMb, descriptors, cpuSeconds }, tick) =>
      [name, tick, rssMb, descriptors, cpuSeconds].join(),
    ),
  );
  return ['process,tick,rssMb,descriptors,cpuSeconds', ...rows, ''].join('\n');
}

async function soak(rig: Rig, ms: number, csv: string | undefined): Promise<boolean> {
  const spec = {
    deploy: 'app',
    run: 'node main.js',
    maxGap: '10s',
    expect: `fps.mean >= 30 within 1% for ${ms}ms`,
  };
  writeFiles(rig.outside(rig.host.disk), { 'app/main.js': CAMERA, 'check.yaml': JSON.stringify(spec) });
  await visit(rig, 0);
  const exporter = rig.moss(['device', 'fleet', 'metrics', '--listen', '127.0.0.1:0']);
  const url = await waitFor('the exporter', () => /http\S+/.exec(exporter.output.stdout)?.[0]);
  const check = rig.moss(['check', 'check.yaml']);
  await waitFor('the workload', () => rig.boardProcesses().some(({ command }) => command === 'node main.js'));

  const pids = {
    'host, check': check.child.pid,
    'host, exporter': exporter.child.pid,
    agent: rig.agentPid(),
  };
  const readings = new Map<string, Reading[]>();
  const began = performance.now();
  let tick = 0;
  for (; performance.now() < began + ms - TICK_MS; tick++) {
    await (await fetch(url)).text();
    for (const [name, pid = NaN] of Object.entries(pids)) {
      readings.set(name, [...(readings.get(name) ?? []), readProcess(pid)]);
    }
    if (csv) writeFileSync(csv, csvOf(readings));
    if (tick % TICKS_A_CYCLE === 0) rig.board.cable.cut();
    if (tick % TICKS_A_CYCLE === 2) await visit(rig, Math.ceil(tick / TICKS_A_CYCLE));
    await setTimeout(Math.max(0, began + (tick + 1) * TICK_MS - performance.now()));
  }

  const { code, stdout } = await check.done;
  const columns = storedMeasurements(rig.outside(rig.host.disk)).flatMap((stored) => stored.columns);
  const problems = sampleProblems(columns, Math.floor(0.99 * 30 * (ms / 1000)));
  console.log(stdout);
  console.log(`${tick} scrapes, ${Math.ceil(tick / TICKS_A_CYCLE)} cuts.`, ...problems);
  return report(readings, ms) && code === 0 && problems.length === 0;
}

const { values } = parseArgs({
  options: { for: { type: 'string', default: '20m' }, csv: { type: 'string' } },
});
leaveNothing();
const rig = await startRig('256m');
process.exitCode = Number(!(await soak(rig, duration(values.for), values.csv).finally(() => rig.stop())));
