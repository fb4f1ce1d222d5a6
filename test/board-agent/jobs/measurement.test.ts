import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startMeasurement } from '../../../host/device/jobs/measure.ts';
import { stopJob } from '../../../host/device/jobs/jobs.ts';
import { Jobs } from '../../../shared/wire.ts';
import { agentPid, collect, localBoard, measure, pidIn, startMeasuring } from '../../support/board.ts';
import { isAlive } from '../../support/processes.ts';
import { findProgram, needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { waitFor } from '../../support/wait.ts';

const FRAMES = 'while :; do echo MOSS frame; sleep 0.03; done';
/** Prints one frame and then hangs, so only a line that is not held back can start the interval. */
const C_SOURCE = '#include <stdio.h>\n#include <unistd.h>\nint main() { printf("MOSS frame\\n"); pause(); }';

describe('a measurement on a board', () => {
  const board = localBoard();
  after(() => board.close());

  it('opens its interval a warmup after the first sample, and is ended by the board', async () => {
    const command = `echo $$ > workload; echo loading; sleep 0.2; ${FRAMES}`;
    const job = await measure(
      board,
      command,
      { warmupMs: 100, durationMs: 500 },
      { build: 'echo MOSS frame' },
    );
    const [{ startMs, endMs }] = job.of('interval');
    expect(job.samples('frame')[0].timeMs).to.be.above(job.of('started')[0].timeMs + 100);
    expect([startMs, endMs]).to.deep.equal([job.samples('frame')[0].timeMs + 100, startMs + 500]);
    expect(job.end.kind).to.equal('COMPLETED');
    expect(job.end.timeMs).to.be.at.least(endMs);
    expect(job.end.cost?.peakRssMb).to.be.within(20, 120);
    expect(job.end.cost?.cpuPercent).to.be.above(0);
    for (const metric of ['cpu', 'mem', 'job_cpu', 'job_rss'])
      expect(job.samples(metric, 'board')).not.to.be.empty;
    expect(isAlive(await pidIn(board, 'workload'))).to.equal(false);
  });

  it("opens it at the start where no criterion reads the output, and counts its children's memory", async () => {
    const hog = `${process.execPath} -e "b = Buffer.alloc(150e6, 1); setInterval(() => b, 50)"; true`;
    const id = await startMeasuring(board, hog, { awaits: [] });
    const onEvents = async (events) => {
      const samples = events.flatMap((event) => event.samples ?? []);
      if (samples.some(({ metric, value }) => metric === 'job_rss' && value > 150)) await stopJob(board, id);
    };
    const job = await collect(board, id, { onEvents });
    expect(job.of('interval')[0].startMs).to.equal(job.of('started')[0].timeMs);
    expect(job.samples('job_rss').at(-1).value).to.be.within(150, 300);
  });

  it('tells an early exit, a silent start and a time-out from a whole interval', async () => {
    const early = await measure(board, 'echo MOSS frame; printf "MOSS metric last=7"', {
      durationMs: 50_000,
    });
    expect(early.end).to.include({ kind: 'EXITED', exitCode: 0 });
    expect(early.samples('last')[0].value).to.equal(7);
    const silent = await measure(board, 'echo hello; sleep 100', { startupMs: 100, durationMs: 10 });
    expect([silent.end.kind, silent.of('interval')]).to.deep.equal(['NO_SAMPLES', []]);
    expect((await measure(board, FRAMES, {}, { timeoutMs: 100 })).end.kind).to.equal('TIMED_OUT');
  });

  it('tries a probe again that exits before what it observes is up', async () => {
    const probes = [{ command: `[ -e master ] || { touch master; exit 1; }; ${FRAMES}` }];
    const plan = { probes, awaits: ['PROBE'], startupMs: 15_000, durationMs: 100 };
    const job = await measure(board, 'sleep 100', plan);
    expect(job.end.kind).to.equal('COMPLETED');
    expect(job.of('note').map(({ text }) => text)).to.include(
      'The probe exited with status 1 before its first sample, and was tried again.',
    );
  });

  it("keeps the probe's samples apart, awaits them, and lets neither write the board's", async () => {
    const lies = 'echo MOSS metric temp=1; echo MOSS metric CPU=1; echo MOSS frame job_rss=1';
    const probe = {
      command: `${lies}; sleep 0.1; echo rate 9`,
      parser: { metrics: { rate: 'rate (\\d+)' } },
    };
    const job = await measure(board, `${lies}; sleep 100`, {
      probes: [probe],
      awaits: ['PROBE'],
      durationMs: 1,
    });
    expect(job.of('interval')[0].startMs).to.equal(job.samples('frame', 'probe')[0].timeMs);
    for (const metric of ['temp', 'cpu', 'CPU', 'job_rss']) {
      expect(job.samples(metric).filter(({ source }) => source !== 'board')).to.deep.equal([]);
    }
    const broken = { probes: [{ command: 'exit 127' }], awaits: ['PROBE'] };
    const id = await startMeasuring(board, FRAMES, broken);
    const onEvents = (events) => events.some(({ type }) => type === 'probe_exited') && stopJob(board, id);
    const unseen = await collect(board, id, { onEvents });
    expect([unseen.of('probe_exited')[0].exitCode, unseen.of('interval')]).to.deep.equal([127, []]);
  });

  it("is not moved by a step of the board's date", async () => {
    const jumps = 'const now = Date.now; Date.now = () => now() * (Math.floor(performance.now() / 50) % 2);';
    const NODE_OPTIONS = `--require ${scratch({ 'jump.cjs': jumps })}/jump.cjs`;
    const stepping = localBoard({ env: { NODE_OPTIONS } });
    const job = await measure(stepping, FRAMES, { durationMs: 300 }).finally(() => stepping.close());
    const times = job.samples('frame').map(({ timeMs }) => timeMs);
    expect(job.end.kind).to.equal('COMPLETED');
    expect(times).to.deep.equal(times.toSorted((a, b) => a - b));
    expect(job.end.timeMs - times[0]).to.be.within(300, 60_000);
  });

  it('takes the last line of a workload that prints fast and exits', async () => {
    const job = await measure(board, "seq -f 'MOSS metric n=%.0f' 5000");
    expect(job.samples('n')).to.have.length(5000);
  });

  it('stops what a finished workload left behind', async () => {
    await measure(board, 'sleep 100 & echo $! > left; echo MOSS frame');
    expect(isAlive(await pidIn(board, 'left'))).to.equal(false);
  });

  it('joins the ROS domain that ~/.bashrc sets, unless the job names its own', async () => {
    const robot = localBoard({ home: scratch({ '.bashrc': 'return\nexport ROS_DOMAIN_ID=42 # mine\n' }) });
    const inherited = await measure(robot, 'echo $ROS_DOMAIN_ID');
    const own = await measure(robot, 'echo $ROS_DOMAIN_ID', {}, { env: { ROS_DOMAIN_ID: '7' } });
    await robot.close();
    expect([inherited.text, own.text]).to.deep.equal(['42\n', '7\n']);
    expect(inherited.of('note')[0].text).to.include('ROS_DOMAIN_ID=42');
  });

  describe('of a program that buffers its output', () => {
    const cwd = scratch({ 'frame.c': C_SOURCE });
    const isStampedAtOnce = async (command, on = board) => {
      const { end } = await measure(on, command, { durationMs: 1, startupMs: 20_000 }, { cwd });
      expect(end.kind, command).to.equal('COMPLETED');
    };

    it('stamps Python at once, also through a pipe', async function () {
      needs(this, 'python3');
      await isStampedAtOnce(`python3 -c "import time; print('MOSS frame'); time.sleep(100)" | cat`);
    });

    it('stamps C at once: static, behind a pipe, and on a board without `script`', async function () {
      needs(this, 'gcc', 'script', 'stdbuf');
      execFileSync('sh', ['-c', 'gcc frame.c -o dynamic && gcc -static frame.c -o static'], { cwd });
      await isStampedAtOnce('./static');
      await isStampedAtOnce('./dynamic | cat');
      const PATH = scratch();
      for (const name of ['mkfifo', 'stdbuf']) symlinkSync(findProgram(name)!, join(PATH, name));
      const small = localBoard({ env: { PATH } });
      await isStampedAtOnce('./dynamic', small).finally(() => small.close());
    });
  });

  it('stays small under a flood, an endless line and binary output, and drops no sample', async () => {
    const fresh = localBoard();
    const command = `seq -f 'MOSS frame n=%.0f' 200000; head -c 2000000 /dev/urandom >&2
      head -c 100000000 /dev/zero >&2; printf '\\nMOSS metric after=1\\nthe end\\n' >&2`;
    const id = await startMeasuring(fresh, command);
    const job = await collect(fresh, id);
    const status = readFileSync(`/proc/${await agentPid(fresh)}/status`, 'utf8');
    await fresh.close();
    expect(Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024).to.be.below(120);
    expect(
      job
        .samples('n')
        .map(({ value }) => value)
        .join(),
    ).to.equal(Array.from({ length: 200_000 }, (_, at) => at + 1).join());
    expect(job.samples('after')).to.have.length(1);
    expect(job.of('trimmed')).not.to.be.empty;
    expect(job.text.includes('the end\n')).to.equal(true);
    const folder = join(fresh.folder, 'jobs', id);
    expect(readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)).to.be.below(
      40e6,
    );
  });

  describe("and the board's lock", () => {
    // Another agent folder, as another user or another version has.
    const other = localBoard({ env: { MOSS_LOCK_DIR: board.home } });
    after(() => other.close());

    it('keeps a second one from its folder through sync, build and run, and says for whom', async () => {
      const waits: string[] = [];
      let isPrepared = false;
      let second!: Promise<{ id: string }>;
      const first = await startMeasurement(board, {
        id: 'first',
        holder: 'ada@laptop',
        async prepare() {
          const prepare = async () => ((isPrepared = true), { command: 'true', measurement: {} });
          second = startMeasurement(other, {
            id: 'second',
            holder: 'bob',
            onWaiting: (name) => waits.push(name),
            prepare,
          });
          await waitFor('the second to wait', () => waits.length > 0);
          const build = 'echo $$ > building; until [ -e built ]; do sleep 0.02; done';
          return { build, command: `echo $$ > running; ${FRAMES}`, measurement: {} };
        },
      });
      await pidIn(board, 'building');
      writeFiles(board.home, { built: '' });
      await pidIn(board, 'running');
      expect([isPrepared, waits]).to.deep.equal([false, ['ada@laptop']]);
      const again = await startMeasurement(board, { id: 'first', holder: '', prepare: () => expect.fail() });
      expect(again).to.include({ id: 'first', label: 'ada@laptop' });
      await stopJob(board, first.id);
      expect((await collect(other, (await second).id)).end.exitCode).to.equal(0);
    });

    it('is freed by a failed sync, and by a host that leaves', async () => {
      const failing = startMeasurement(board, {
        id: 'a',
        holder: '',
        prepare: () => Promise.reject(new Error('no')),
      });
      expect(await failing.catch(String)).to.equal('Error: no');
      const leaving = localBoard({ home: board.home });
      const { value } = await leaving.stream(Jobs.Reserve, {}).next();
      await leaving.close();
      expect((await measure(other, 'true')).end.exitCode).to.equal(0);
      const late = board.call(Jobs.Start, {
        id: 'late',
        command: 'true',
        measurement: { reservation: value?.reservation ?? 'x' },
      });
      expect(await late.catch(String)).to.include('lock was lost');
    });
  });
});
