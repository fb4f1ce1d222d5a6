import { spawn } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { followFile } from '../../board-agent/jobs/attach/follow.ts';
import { evidenceOf, LOCALLY, together } from '../support/checks.ts';
import { newUser } from '../support/moss.ts';
import { isAlive, kill } from '../support/processes.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const SERVICE = `globalThis.held = Buffer.alloc(2 ** 27, 1);
  const { appendFileSync, writeFileSync } = require('fs');
  setInterval(() => process.argv[2] ? appendFileSync(process.argv[2], 'MOSS frame latency=5\\n') : console.log('MOSS frame latency=5'), 50);`;
const OLD = 'Traceback\nMOSS frame latency=900\n';

/** Runs `body` beside a service that moss did not start. */
async function withService(body: (given: { dir: string; log: string; pid: number }) => Promise<void>) {
  const dir = scratch({ 'service.js': SERVICE, 'service.log': OLD });
  const log = join(dir, 'service.log');
  const service = spawn(process.execPath, ['service.js', log], { cwd: dir, stdio: 'ignore' });
  try {
    await waitFor('the service', () => readFileSync(log, 'utf8') !== OLD);
    await body({ dir, log, pid: service.pid! });
  } finally {
    service.kill();
  }
}

const userOf = (check: object, variables = {}) => newUser({ 'check.yaml': JSON.stringify(check) }, variables);

describe('attaching to what is running', () => {
  together({
    'measures that process and only its new lines, and leaves it running': () =>
      withService(async ({ log, pid }) => {
        const expected = ['latency < 10 for 1s', 'job_rss > 120MB'];
        const user = userOf({ attach: { pid, log }, forbid: 'Traceback', expect: expected });
        const { code, all } = await user.moss(LOCALLY);
        expect(code, all).to.equal(0);
        expect(all).to.contain('timed as they reach its log');
        expect(evidenceOf(user).measurement.digest).to.equal(null);
        expect(isAlive(pid)).to.equal(true);
      }),
    'fails a process that ends, though its log goes on, and cannot attach to it again': () =>
      withService(async ({ log }) => {
        const { pid } = spawn('sleep', ['100']);
        try {
          const user = userOf({
            attach: { pid, log },
            probe: { run: `kill ${pid}`, parser: 'ros2-hz' },
            expect: 'latency < 10 for 20s',
          });
          const ended = await user.moss(LOCALLY);
          expect(ended.code, ended.all).to.equal(1);
          expect(ended.all).to.contain(`sleep (pid ${pid}) is gone`);
          const gone = await user.moss(LOCALLY);
          expect(gone.code).to.equal(9);
          expect(gone.all).to.contain(`There is no process ${pid} to attach to.`);
        } finally {
          kill(pid!);
        }
      }),
    'asks systemd for a unit, and reads its journal': () =>
      withService(async ({ dir, log, pid }) => {
        const standIns = {
          systemctl: `case "$*" in *camera) echo MainPID=${pid};; *) echo MainPID=0; echo ActiveState=failed;; esac`,
          journalctl: `case "$*" in *--follow*--lines=0*) exec tail -n 0 -f ${log};; *) echo Started;; esac`,
        };
        for (const [name, text] of Object.entries(standIns)) {
          writeFileSync(join(dir, name), `#!/bin/sh\n${text}\n`);
          chmodSync(join(dir, name), 0o755);
        }
        const check = (unit: string) =>
          userOf(
            { attach: { unit }, expect: ['latency < 10 for 1s', 'job_rss > 120MB'] },
            { PATH: `${dir}:${process.env.PATH}` },
          ).moss(LOCALLY);
        const [running, failed] = await Promise.all([check('camera'), check('lidar')]);
        expect(running.code, running.all).to.equal(0);
        expect(failed.code).to.equal(9);
        expect(failed.all).to.contain('no running process to attach to: it is failed');
        expect(isAlive(pid)).to.equal(true);
      }),
    async 'measures a deployed app, and fails it when its script starts it again'() {
      const check = {
        attach: { app: 'cam' },
        forbid: 'Traceback',
        expect: ['latency < 10 for 1s', 'job_rss > 120MB'],
      };
      const user = newUser({
        'cam/service.js': `require('fs').writeFileSync(process.env.HOME + '/pid', String(process.pid));${SERVICE}`,
        'check.yaml': JSON.stringify(check),
        'restart.yaml': JSON.stringify({ ...check, ready: 'kill $(cat ~/pid)', duration: '20s' }),
      });
      const start = 'echo Traceback; while true; do node service.js || true; done';
      expect(await user.moss(['device', 'deploy', 'local', 'cam', '--start', start])).to.include({ code: 0 });
      const running = await user.moss(LOCALLY);
      expect(running.code, running.all).to.equal(0);
      expect(running.all).to.match(/app cam-\w+ \(release 1\)/);
      const restarted = await user.moss(['check', 'restart.yaml', '--device', 'local']);
      expect(restarted.code, restarted.all).to.equal(1);
      expect(restarted.all).to.contain('a restart counts as an end');
    },
  });
});

describe('following a log', () => {
  it('takes each new line once through every kind of rotation, and no old one', async () => {
    const dir = scratch({ log: 'old\nhalf an old', stale: 'stale\n' });
    const log = join(dir, 'log');
    // Files are dated by a coarser clock than this process reads, so a new file is what shows that it has moved on.
    const clockMovesOn = (since = Date.now()) =>
      waitFor('the clock to move on', () => statSync(join(scratch({ new: '' }), 'new')).mtimeMs > since + 2);
    await clockMovesOn();
    const followed = followFile(log);
    await clockMovesOn();
    let text = '';
    const after = (change: () => void) => {
      change();
      followed.read((data) => (text += data));
    };
    after(() => appendFileSync(log, ' line\none\n'));
    after(() => renameSync(log, `${log}.1`));
    after(() => appendFileSync(`${log}.1`, 'two\n'));
    after(() => writeFileSync(log, 'three\n'));
    after(() => truncateSync(log));
    after(() => appendFileSync(log, 'four\n'));
    after(() => renameSync(join(dir, 'stale'), log));
    after(() => appendFileSync(log, 'five\n'));
    followed.close();
    expect(text).to.equal('one\ntwo\nthree\nfour\nfive\n');
  });
});
