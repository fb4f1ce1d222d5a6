import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect } from 'chai';
import { periodAfter } from '../../../board-agent/sensors/pace.ts';
import { Mark } from '../../../shared/parsers/format.ts';
import { agentPid, collect, localBoard, pidIn, startMeasuring } from '../../support/board.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { waitFor } from '../../support/wait.ts';

/** At SIGURG, holds the agent's main thread until the workload has printed, as hashing a large deploy might. */
const BUSY = `const [fs, home] = [require('fs'), process.env.HOME];
if (require('worker_threads').isMainThread)
  process.on('SIGURG', () => {
    fs.writeFileSync(home + '/go', '');
    while (!fs.existsSync(home + '/printed')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  });`;

/** More than a terminal and a pipe hold, so it ends only once what came before it has been read. */
const FILLER = 'head -c 300000 /dev/zero; echo';

/** Measures a command that begins once there is a file `go`. `printed` tells of its end. */
async function disturbed(command: string, disturb: (pid: number, board) => Promise<unknown>) {
  const board = localBoard({ env: { NODE_OPTIONS: `--require ${scratch({ 'busy.cjs': BUSY })}/busy.cjs` } });
  try {
    const pid = await agentPid(board);
    const gate = 'echo $$ > ready; until [ -e go ]; do sleep 0.02; done';
    const id = await startMeasuring(board, `${gate}; ${command}; echo $$ > printed`);
    await pidIn(board, 'ready');
    await disturb(pid, board);
    return await collect(board, id);
  } finally {
    await board.close();
  }
}

const isFrozen = (pid: number) =>
  readdirSync(`/proc/${pid}/task`).every((id) =>
    readFileSync(`/proc/${pid}/task/${id}/stat`, 'latin1').includes(') T '),
  );

describe("a measurement's stamps", () => {
  it("do not wait for the agent's other work", async () => {
    const command = `echo MOSS frame; ${FILLER}; sleep 0.5; echo MOSS frame; ${FILLER}`;
    const job = await disturbed(command, (pid, board) => {
      process.kill(pid, 'SIGURG');
      return pidIn(board, 'printed');
    });
    const [first, second] = job.samples('frame');
    expect(second.timeMs - first.timeMs).to.be.at.least(500);
  });

  it('come with a record of when the agent could not listen', async () => {
    const job = await disturbed('echo MOSS frame', async (pid, board) => {
      process.kill(pid, 'SIGSTOP');
      await waitFor('the agent to stand still', () => isFrozen(pid));
      writeFiles(board.home, { go: '' });
      await Promise.all([pidIn(board, 'printed'), setTimeout(1000)]);
      process.kill(pid, 'SIGCONT');
    });
    const [frame] = job.samples('frame');
    const before = job.samples(Mark.paused, 'board').filter(({ timeMs }) => timeMs <= frame.timeMs);
    expect(Math.max(...before.map(({ value }) => value))).to.be.above(900);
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
