import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { readMeasurement } from '../../host/check/evidence/evidence.ts';
import { percentile } from '../../host/check/judge/figure.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { findRun } from '../../host/ledger/store.ts';
import { LOCALLY, ticker, together, told, userWith } from '../support/checks.ts';
import { newUser, ROOT } from '../support/moss.ts';
import { isAlive } from '../support/processes.ts';
import { waitFor } from '../support/wait.ts';

const CAMERA = join(ROOT, 'examples/camera');
const example = (name) => ['check', join(CAMERA, name), '--device', 'local'];

/** A machine that stands still for a moment rightly fails the example's own bounds. These still fail its slow variant. */
const PATIENT = {
  'fps.mean >= 30 within 10% for 3s': 'fps.mean >= 15 for 3s',
  'fps >= 20': 'fps.max >= 20',
  'latency.p90 < 33ms': 'latency.p50 < 33ms',
};

describe('the camera example', () => {
  together({
    async 'passes, with a table of what was expected and observed'() {
      const check = parse(readFileSync(join(CAMERA, 'camera.yaml'), 'utf8'));
      const user = userWith({
        ...check,
        deploy: join(CAMERA, check.deploy),
        expect: check.expect.map((criterion) => PATIENT[criterion] ?? criterion),
      });
      const { code, stdout, all } = await user.moss(LOCALLY);
      expect(code, all).to.equal(0);
      expect(stdout).to.match(/^Expected +Observed +Result/);
      expect(stdout).to.match(/^fps.mean >= 15 for 3s +[\d.]+ fps +PASS +workload/m);
      expect(stdout).to.match(/^PASS /m);
      // Most frames keep the camera's pace, whatever happened to a few.
      const { dir, entries } = findRun(user.workspace);
      const { timeline } = readMeasurement(dir, entriesOf(entries, 'measurement_judged')[0]);
      const [{ times }] = timeline.of('workload', 'latency');
      const spans = times.slice(5).map((time, index) => time - times[index]);
      expect(5000 / percentile(spans, 25)).to.be.above(27);
    },

    async 'fails in its slow variant, and writes both reports'() {
      const user = newUser();
      const reports = ['--html', 'out/report.html', '--junit', 'junit.xml'];
      const { code, value } = await user.json([...example('slow.yaml'), ...reports]);
      expect(code).to.equal(1);
      expect(value).to.include({
        kind: 'check',
        status: 'verify_failed',
        verdict: 'fail',
        authority: 'user',
      });
      expect(value.criteria[0]).to.include({ device: 'local', unit: 'fps', result: 'fail' });
      expect(value.criteria[0].observed).to.be.within(1, 20);
      const read = (name) => readFileSync(join(user.workspace, name), 'utf8');
      expect(read('out/report.html')).to.include('<svg').and.to.include('FAIL');
      expect(read('junit.xml')).to.include('<failure');
    },
  });
});

describe('moss check', () => {
  together({
    async 'runs an inline check on this machine and in this folder, and says so'() {
      const user = newUser({ 'main.js': ticker() });
      const criteria = ['--expect', 'fps.count > 3 for 2s', 'latency < 6ms', '--expect', 'mem.max < 100'];
      const { code, value, stderr } = await user.json(['check', '--run', 'node main.js', ...criteria]);
      expect(code, stderr).to.equal(0);
      expect(stderr).to.include('runs on "local"');
      expect(value.criteria.map(({ source }) => source)).to.deep.equal(['workload', 'workload', 'board']);
    },

    async 'runs a check file on this machine only where that is named'() {
      const unnamed = await userWith({ expect: 'latency < 6 for 200ms' }).moss(['check', 'check.yaml']);
      expect(unnamed).to.include({ code: 2, stdout: '' });
      expect(unnamed.stderr).to.include('No device is registered');
      const user = userWith({ device: 'local', expect: 'latency < 6 for 200ms' });
      expect(await user.moss(['check', 'check.yaml'])).to.include({ code: 0 });
    },

    async 'fails a workload that exits early, whatever it printed'() {
      const user = userWith({ expect: 'latency < 6 for 30s', run: 'echo MOSS frame latency=1; echo bye' });
      const { code, stdout } = await user.moss(LOCALLY);
      expect(code).to.equal(1);
      expect(stdout)
        .to.match(/FAIL +The workload exited with status 0/)
        .and.to.include('bye');
    },

    async 'is inconclusive without a sample, and names the parser for a known format'() {
      const run = 'while :; do echo "#42 (30.00 fps) exp 33000.00 ag 4.00 dg 1.00"; sleep 0.1; done';
      const user = userWith({ run, expect: 'fps >= 1 for 1s', startup: '4s' });
      const { code, stdout, stderr } = await user.moss(LOCALLY);
      expect(code).to.equal(9);
      expect(stderr).to.include('Try "parser: rpicam"');
      expect(stdout)
        .to.match(/^INCONCLUSIVE /m)
        .and.to.include('Add "parser: rpicam"');
    },

    async 'measures anew when it is resumed after Ctrl+C'() {
      const run = 'if [ -e ~/ready ]; then echo MOSS metric a=1; else touch ~/ready; sleep 600; fi';
      const user = userWith({ run, expect: 'a == 1', startup: '10m' });
      const check = user.start(LOCALLY);
      await waitFor('the workload to start', () => existsSync(join(user.home, 'ready')));
      check.child.kill('SIGINT');
      const { code, stdout, stderr } = await check.done;
      expect({ code, stdout }).to.deep.equal({ code: 130, stdout: '' });
      const [, next] = /^Next: moss (.*)$/m.exec(stderr);
      const resumed = await user.moss(next.split(' '));
      expect(resumed.code, resumed.all).to.equal(0);
      expect(resumed.stdout).to.match(/^PASS /m);
    },

    async 'makes a second measurement wait and says for whom; Ctrl+C stops the first on the board'() {
      const main = `require('fs').writeFileSync(process.env.HOME + '/pid', String(process.pid)); ${ticker()}`;
      const user = userWith({ name: 'endless', expect: 'latency < 6 for 10m' }, { 'main.js': main });
      const first = user.start([...LOCALLY, '--json']);
      await told(first, 'measuring for');
      const pid = Number(readFileSync(join(user.home, 'pid'), 'utf8'));
      const second = user.start(['check', '--run', 'echo MOSS metric a=1', '--expect', 'a == 1']);
      await told(second, 'waiting for the measurement of');
      expect(second.output.stderr).to.include('check endless');
      first.child.kill('SIGINT');
      const { code, stdout } = await first.done;
      expect(isAlive(pid)).to.equal(false);
      expect(code).to.equal(130);
      expect(JSON.parse(stdout)).to.include({ status: 'interrupted', verdict: null });
      expect(await second.done).to.include({ code: 0 });
    },
  });

  it('refuses bad usage with one message and the next step', async () => {
    const user = userWith({ expect: 'fps > 1' });
    const inline = ['check', '--run', 'true', '--expect'];
    const cases: [string[], string][] = [
      [['check'], 'both --run and --expect'],
      [['check', 'missing.yaml'], 'does not exist'],
      [[...LOCALLY, '--expect', 'fps > 2'], '--expect does not go with a check file'],
      [[...LOCALLY, '--detach', '--html', 'r.html'], 'no verdict to report'],
      [[...LOCALLY, '--detach', '--canary', '1'], 'need a host that watches'],
      [[...inline, 'fps.p42 > 1'], 'no statistic "p42"'],
      [[...inline, 'fps > 1', '--deploy', 'nowhere'], 'nothing to deploy'],
      [['check', '--log', 'missing.log'], 'Cannot read the log'],
    ];
    await Promise.all(
      cases.map(async ([args, message]) => {
        const { code, stdout, stderr } = await user.moss(args);
        expect({ code, stdout }, stderr).to.deep.equal({ code: 2, stdout: '' });
        expect(stderr)
          .to.include(message)
          .and.to.match(/^moss: .*\nNext: .*\n$/);
      }),
    );
  });

  it('shows what a parser takes from a saved log, and which parser to name', async () => {
    const line = (node, fps) => `[x-3] [WARN] [1760000003.88] [${node}]: Smart fps ${fps}\r\n`;
    const user = newUser({
      'saved.log': `\ufeffhello\r\n${line('det', 14)}${line('det', 16)}${line('seg', 9)}`,
    });
    const [named, unnamed] = await Promise.all([
      user.moss(['check', '--parser', 'tros', '--log', 'saved.log']),
      user.json(['check', '--log', 'saved.log']),
    ]);
    expect(named.code).to.equal(0);
    expect(named.stdout)
      .to.include('3 of 4 lines')
      .and.to.match(/fps\[det\] +2 +14 fps +15 fps +16 fps/);
    expect(unnamed.code).to.equal(9);
    expect(unnamed.value).to.include({ matched: 0, recognised: 'tros' });
  });
});
