// What the agent costs a board, and how true its figures are.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { RunRecord } from '../../host/ledger/record.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { readProcess } from '../faults/growth.ts';
import { processesOf } from '../faults/rig.ts';
import { moss, slowLink, type Lab } from './lab.ts';
import { run, type Comparison, type Place } from './timing.ts';

const SETTLE_MS = 15_000;
const WATCHED_S = 40;

/** Each frame carries the time by the source's own clock, so both rates are of the same frames. */
const SOURCE = `
const start = performance.now();
let n = 0;
(function tick() {
  console.log('MOSS frame own=' + performance.now());
  setTimeout(tick, start + (++n * 1000) / 30 - performance.now());
})();`;

/** Starts an agent of its own, and gives its process id. */
export async function freshAgent(
  { board }: Lab,
  user: Place,
  name: string,
  port = board.directPort,
): Promise<number> {
  const agentDir = join(board.home, name);
  board.addTo(user, 'board', { port, agentDir });
  await run(user, moss('device', 'exec', 'board', '--', 'true'));
  return (
    processesOf(board.home).find(({ command }) => command.includes(`serve --dir ${agentDir} `))?.pid ?? NaN
  );
}

export async function idleMemory(lab: Lab): Promise<Comparison[]> {
  const pid = await freshAgent(lab, lab.visitor(), 'idle');
  // The agent gets none of this shell's variables, some of which make Node larger.
  const bare = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600_000)'], { stdio: 'ignore', env: {} });
  await setTimeout(SETTLE_MS);
  const memory = { moss: readProcess(pid).rssMb, peer: readProcess(bare.pid ?? NaN).rssMb };
  bare.kill();
  return [{ work: 'agent memory, idle', peerName: 'bare Node', unit: 'MB', target: 1.4, ...memory }];
}

export async function measuring(lab: Lab): Promise<Comparison[]> {
  const link = await slowLink(lab.board.directPort, () => Math.random() * 100);
  const user = lab.visitor();
  const pid = await freshAgent(lab, user, 'measuring', link.port);
  const expect = ['fps.mean > 1 for 60s', 'own.count > 1', 'own.min > 0', 'own.max > 0'];
  writeFiles(user.workspace, {
    'app/main.js': SOURCE,
    'check.yaml': JSON.stringify({ deploy: 'app', run: 'node main.js', warmup: '1s', expect }),
  });
  const checking = run(user, moss('check', 'check.yaml', '--json')).finally(() => link.close());
  await Promise.race([checking, setTimeout(SETTLE_MS)]);
  const before = readProcess(pid).cpuSeconds;
  await setTimeout(WATCHED_S * 1000);
  const percent = (100 * (readProcess(pid).cpuSeconds - before)) / WATCHED_S;
  const { criteria }: RunRecord = JSON.parse(await checking);
  const [rate = NaN, count = NaN, first = NaN, last = NaN] = criteria.map(({ observed }) => observed ?? NaN);
  const error = Math.abs(rate / ((1000 * (count - 1)) / (last - first)) - 1);
  const share = { unit: '%', peer: 100 };
  return [
    { work: 'agent CPU, 30 FPS job', peerName: 'one core', target: 0.015, moss: percent, ...share },
    {
      work: 'error of the mean rate, 100 ms jitter',
      peerName: "source's clock",
      target: 0.001,
      moss: 100 * error,
      ...share,
    },
  ];
}
