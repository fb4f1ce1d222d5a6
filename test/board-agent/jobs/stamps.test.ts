import { setTimeout } from 'node:timers/promises';
import { expect } from 'chai';
import { periodAfter } from '../../../board-agent/sensors/pace.ts';
import { Mark } from '../../../shared/parsers/format.ts';
import { agentPid, collect, localBoard, pidIn, startMeasuring } from '../../support/board.ts';
import { ticker } from '../../support/checks.ts';
import { scratch } from '../../support/scratch.ts';

/** Keeps the agent's main thread busy for a second when it gets SIGURG, as hashing a large deploy does. */
const BUSY = `if (require('worker_threads').isMainThread)
  process.on('SIGURG', () => { for (const end = performance.now() + 1000; performance.now() < end; ); });`;
const APP = ticker(
  30,
  "if (n === 5) require('fs').writeFileSync(process.env.HOME + '/ready', `${process.pid}`);",
);

async function disturbed(disturb: (pid: number) => unknown) {
  const cwd = scratch({
    'busy.cjs': BUSY,
    'main.js': APP.replace("n=' + ++n", "n=' + ++n + ' own=' + performance.now()"),
  });
  const board = localBoard({ env: { NODE_OPTIONS: `--require ${cwd}/busy.cjs` } });
  try {
    const pid = await agentPid(board);
    const id = await startMeasuring(board, `${process.execPath} main.js`, { durationMs: 2500 }, { cwd });
    await pidIn(board, 'ready');
    await disturb(pid);
    const job = await collect(board, id);
    const offsets = job.samples('own').map(({ timeMs, value }) => timeMs - value);
    const longest = (values: number[]) => Math.max(0, ...values);
    return {
      frames: offsets.length,
      lateMs: longest(offsets.map((offset) => offset - Math.min(...offsets))),
      pausedMs: longest(job.samples(Mark.paused, 'board').map(({ value }) => value)),
    };
  } finally {
    await board.close();
  }
}

describe("a measurement's stamps", () => {
  it("do not wait for the agent's other work", async () => {
    const { frames, lateMs } = await disturbed((pid) => process.kill(pid, 'SIGURG'));
    expect(frames).to.be.at.least(60);
    expect(lateMs).to.be.below(500);
  });

  it('come with a record of when the agent could not listen', async () => {
    const { lateMs, pausedMs } = await disturbed(async (pid) => {
      process.kill(pid, 'SIGSTOP');
      await setTimeout(1000);
      process.kill(pid, 'SIGCONT');
    });
    expect(lateMs).to.be.above(700);
    expect(pausedMs).to.be.above(900);
  });
});

describe('the sensors', () => {
  it('are read less often where a reading is dear, and never less than once a second', () => {
    const periods = [
      [0.2, 0.3],
      [0.2, 40],
      [4, 5],
      [80, 90],
    ].map((costsMs) => periodAfter(100, costsMs));
    expect(periods).to.deep.equal([100, 100, 400, 1000]);
  });
});
