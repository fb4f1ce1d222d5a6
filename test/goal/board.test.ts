import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { goalUser, shell, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { ROOT } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';

describe('a goal on a board', function () {
  this.timeout(120_000);
  const ONCE = ['--check', 'camera.yaml', '--max-repairs', '0'];
  let board;
  before(async function () {
    needs(this, 'sshd', 'python3');
    board = await startSshd();
  });
  after(() => board?.stop());

  /** The slow pipeline sleeps for 100 ms in each frame. Unlike a rate, a median hardly moves on a busy machine. */
  const QUICK = 'latency.p50 < 90ms for 2s';
  const RUNNING = 'edges.min > 100 for 1s';

  async function cameraUser(steps, criterion = QUICK, run = 'node slow-pipeline.mjs') {
    const user = await goalUser(steps, {
      'camera.yaml': `deploy: app\nrun: ${run}\nmaxGap: 30s\nexpect: ["${criterion}"]`,
    });
    cpSync(join(ROOT, 'examples/camera/app'), join(user.workspace, 'app'), { recursive: true });
    board.addTo(user, 'rdk-01');
    return user;
  }

  it("feeds the board's figures back, and passes on the mended build", async () => {
    const user = await cameraUser(['It looks fine.', shell('cp app/pipeline.mjs app/slow-pipeline.mjs')]);
    const { code, value, all } = await user.goal(
      '--check',
      'camera.yaml',
      '--accept',
      'grep -q latency "$MOSS_EVIDENCE"',
    );
    expect(code, all).to.equal(0);
    expect(value).to.include({ attempts: 2, repairs: 1, authority: 'user' });
    expect(value.criteria[0]).to.include({ device: 'rdk-01', result: 'pass', source: 'workload' });
    expect(user.lastTold()).to.match(/latency.p50 < 90ms for 2s: fail, observed \d/);
    const digests = user
      .entries()
      .flatMap((entry) => (entry.type === 'measurement_judged' ? entry.digest : []));
    expect(new Set(digests).size).to.equal(2);
  });

  it("moves what the model put in the check's folder out, and leaves what the check made there", async () => {
    const run =
      'mkdir -p out; echo >> out/runs; echo MOSS metric files=$(find . | wc -l) runs=$(wc -l < out/runs)';
    const plant =
      'for one in $(find ~ -name planted-here); do cd "$(dirname "$one")" && touch flag out/flag && mkdir folder; done';
    const user = await goalUser([call('device_measure'), call('device_exec', { command: plant })], {
      'app/planted-here': '',
      'camera.yaml': JSON.stringify({ deploy: 'app', run, expect: ['files == 4', 'runs == 2'] }),
    });
    board.addTo(user, 'rdk-01');
    const { code, all } = await user.goal(...ONCE);
    expect(code, all).to.equal(0);
    expect(all).to.match(/Kept what was written on the board in \S+: flag, out\/flag\./);
  });

  it('ends a measurement that is lost, without waiting for its interval', async () => {
    expect((await (await cameraUser([], 'fps >= 25 for 1h')).goal(...ONCE)).code).to.equal(1);
  });

  it('gives no pass for a build that changed after it was measured', async () => {
    const user = await cameraUser([], RUNNING);
    const { code, value } = await user.goal(...ONCE, '--accept', 'echo >> app/vision.mjs');
    expect([code, value.gates[0].kind]).to.deep.equal([9, 'stale']);
  });

  it("says whose measurement an acceptance was handed, when it is the model's", async () => {
    const measure = call('device_measure', {
      deploy: 'app',
      run: 'node pipeline.mjs',
      expect: ['fps.mean >= 1 for 2s'],
    });
    const user = await cameraUser([measure]);
    const { value } = await user.goal(
      '--accept',
      `python3 ${join(ROOT, 'bench/check_fps.py')} --min 2 --stat mean --seconds 2`,
    );
    expect(value).to.include({ verdict: 'pass', authority: 'model' });
    expect(value.reason).to.include('node pipeline.mjs');
  });

  it("does not run a dangerous step that the model put in the check's script", async () => {
    const standIn = scratch({ reboot: '#!/bin/sh\ntouch "$0.ran"\n' });
    const start = 'exec node pipeline.mjs\n';
    const user = await cameraUser(
      [write('app/start.sh', `${standIn}/reboot\n${start}`)],
      RUNNING,
      'sh start.sh',
    );
    writeFiles(user.workspace, { 'app/start.sh': start });
    const { code, value } = await user.goal(...ONCE);
    expect([code, existsSync(join(standIn, 'reboot.ran'))]).to.deep.equal([9, false]);
    expect(value.reason).to.include('--trust-device');
  });

  it('spends no repair on a board that is out of reach', async () => {
    const user = await cameraUser([]);
    board.cable.unplug();
    const { code, value } = await user.goal('--check', 'camera.yaml').finally(() => board.cable.restore());
    expect([code, value.status, value.repairs]).to.deep.equal([10, 'incomplete', 0]);
  });
});
