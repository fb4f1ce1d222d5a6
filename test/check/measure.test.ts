// `measure` inside a run of another kind, as a goal uses it, and what an acceptance command is then told.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseCheck } from '../../host/check/definition/check.ts';
import { writeEvidence } from '../../host/check/evidence/for-acceptance.ts';
import { reportRound } from '../../host/check/for-model/round.ts';
import { measure } from '../../host/check/measure/measure.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { Run } from '../../host/ledger/run.ts';
import { describeMeasuring } from '../../host/view/measuring.ts';
import { ticker } from '../support/checks.ts';
import { ROOT } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const runs = [];

function newGoal(main = ticker()) {
  const workspace = scratch({ 'app/main.js': main });
  const heard = [];
  const run = Run.start(workspace, { kind: 'task', goal: 'hold the rate' }, (event) => heard.push(event));
  runs.push(run);
  const take = (check, options = {}) =>
    measure(run, parseCheck({ deploy: 'app', run: 'node main.js', ...check }, workspace), ['local'], {
      signal: new AbortController().signal,
      definedBy: 'model',
      ...options,
    });
  async function handed() {
    const handover = await writeEvidence(run);
    return { ...handover, ...JSON.parse(readFileSync(handover.path, 'utf8')) };
  }
  return { workspace, run, heard, take, handed };
}

const BRIEFLY = { expect: 'latency < 6 for 300ms' };

describe('measuring inside a run', () => {
  after(() => runs.forEach((run) => run.close()));

  it('ends at a broken bound, takes the whole interval to pass, and leaves the run open', async () => {
    const { workspace, run, heard, take } = newGoal();
    const failed = await take({ expect: ['latency < 4 for 10m', 'fps.mean > 10'] }, { failFast: true });
    expect(failed).to.include({ verdict: 'fail', exitCode: 1 });
    expect(reportRound(run, failed))
      .to.include('latency was 5 ms')
      .and.to.include(failed.digest.slice(0, 12));

    writeFiles(workspace, { 'app/main.js': ticker().replace('latency=5', 'latency=3') });
    const passed = await take({ expect: ['latency < 4 for 2s', 'fps.mean > 1'] }, { failFast: true });
    expect(passed, passed.reason).to.include({ verdict: 'pass', reason: 'Every criterion held over 2s.' });
    expect(passed.digest).not.to.equal(failed.digest);
    expect(run.record).to.include({ status: 'running', attempts: 0 });

    // A rate takes a second of frames, and the first measurement leaves several more to hear of it.
    const live = heard.find(({ stage, gauges }) => stage === 'measuring' && gauges.length === 2);
    expect(live).to.include({ device: 'local', link: 'up', totalMs: 600_000 });
    expect(live.leftMs).to.be.below(599_500);
    expect(live.gauges[0]).to.include({ metric: 'latency', value: 5, high: 4 });
    expect(live.gauges[1]).to.include({ metric: 'fps', low: 10 });
    expect(live.gauges[1].recent).not.to.have.length(0);
    expect(live.sensors).to.have.property('mem');
    expect(describeMeasuring(live, true)).to.match(
      /^local +\d+m( \d+s)? left +latency 5.0 ms █+ +fps [\d.]+ /,
    );
  });

  it('stops the job of an earlier round that a killed process left, and does not wait for it', async () => {
    const { take } = newGoal();
    await take({ expect: 'latency < 6 for 10m' }, { detach: true });
    expect(await take(BRIEFLY)).to.include({ verdict: 'pass' });
  });

  describe('MOSS_EVIDENCE', () => {
    it('holds the latest measurement of the current build only, with who defined it', async () => {
      const { workspace, take, handed } = newGoal();
      expect(await handed()).to.deep.include({
        measurements: [],
        problem: 'Nothing has been measured in this run.',
      });
      const { digest } = await take(BRIEFLY);
      const { round, measurements } = await handed();
      expect(round.definedBy).to.equal('model');
      expect(measurements[0]).to.include({
        device: 'local',
        command: 'node main.js',
        definedBy: 'model',
        digest,
      });
      expect(measurements[0].durationMs).to.equal(300);
      expect(measurements[0].figures.latency).to.include({ p99: 5, unit: 'ms', source: 'workload' });

      writeFiles(workspace, { 'app/main.js': 'changed' });
      const stale = await handed();
      expect(stale).to.deep.include({ measurements: [] }).and.not.to.have.property('round');
      expect(stale.problem).to.include('current build');
      writeFiles(workspace, { 'app/main.js': ticker() });
      expect((await handed()).measurements).to.have.length(1);
    });

    it('lets no good measurement stand in for a later one that crashed or was cut short', async () => {
      const { take, handed } = newGoal();
      await take(BRIEFLY);
      await take({ run: 'echo MOSS frame latency=1; exit 3', expect: 'latency < 6' });
      expect((await handed()).problem).to.include('exited with status 3');
      await take({ expect: 'latency < 4 for 10m' }, { failFast: true });
      expect(await handed()).to.deep.include({ measurements: [] });
    });

    it("takes nothing of the model's that ran other files than the workspace's", async () => {
      const { run, take, handed } = newGoal();
      const printing = { run: 'echo MOSS metric a=1', expect: 'a == 1' };
      await take({ ...printing, deploy: scratch({ other: '' }) });
      await take({ ...printing, deploy: undefined });
      expect((await handed()).measurements).to.have.length(0);
      await take({ ...printing, deploy: undefined }, { definedBy: 'user' });
      expect((await handed()).measurements).to.have.length(1);
      run.append({ type: 'run_resumed' });
      expect((await handed()).measurements).to.have.length(0);
    });

    it('takes nothing from samples that were edited', async () => {
      const { run, take, handed } = newGoal();
      await take(BRIEFLY);
      const [{ folder }] = entriesOf(run.entries, 'measurement_judged');
      appendFileSync(join(run.dir, folder, 'samples.jsonl'), '\n');
      expect((await handed()).problem).to.include('samples.jsonl was changed');
    });
  });

  describe('bench/check_fps.py', () => {
    before(function () {
      needs(this, 'python3');
    });

    function accept(path, flags) {
      const env = { PATH: process.env.PATH, ...(path && { MOSS_EVIDENCE: path }) };
      const args = [join(ROOT, 'bench/check_fps.py'), ...flags.split(' ')];
      const { status, stdout, stderr } = spawnSync('python3', args, { env, encoding: 'utf8' });
      return `${status} ${stdout}${stderr}`;
    }

    it('passes a rate that was measured for long enough, and nothing less', async () => {
      const { take, handed } = newGoal();
      expect(accept(undefined, '--min 1')).to.match(/^1 FAIL: cannot read MOSS_EVIDENCE/);
      expect(accept((await handed()).path, '--min 1')).to.match(/^1 FAIL: Nothing has been measured/);
      await take({ expect: 'latency < 6 for 1.5s' });
      const { path } = await handed();
      expect(accept(path, '--min 2 --stat mean --seconds 1.5')).to.match(
        /^0 PASS: local, `node main.js` as defined by the model/,
      );
      expect(accept(path, '--min 60 --seconds 1')).to.match(
        /^1 FAIL: .*fps.min was [\d.]+, and must be at least 60/,
      );
      expect(accept(path, '--min 5')).to.match(/^1 FAIL: .*measured for 1.5s/);
    });

    it('sees a stall that the model hid behind a long window and easy criteria', async () => {
      const stall = 'if (performance.now() > start + 1500) return setTimeout(() => {}, 1e6);';
      const { take, handed } = newGoal(ticker(200, stall));
      const { verdict, reason } = await take({ expect: 'fps >= 10 for 3s', window: '3s', maxGap: '1h' });
      expect(verdict, reason).to.equal('pass');
      expect(accept((await handed()).path, '--min 10 --seconds 2')).to.match(/^1 FAIL: .*fps.min was/);
    });
  });
});
