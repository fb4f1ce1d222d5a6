import { expect } from 'chai';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LOCALLY, ticker, together, userWith } from '../support/checks.ts';
import { goalUser, write } from '../support/goal.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';

const BRISK = { MOSS_SERVICE_SETTLE: '200ms' };
const TOKEN = 'tok9f8e7d6c5b4a3210';
const QUICK = { name: 'cam', expect: ['latency.max < 10ms'], duration: '200ms' };

/** Its latency is what the file `latency` in the board's home says, so that one board can differ from the others. */
const APP = {
  'main.js': `
    const { existsSync, readFileSync } = require('fs');
    const file = (name) => process.env.HOME + '/' + name;
    const latency = existsSync(file('latency')) ? readFileSync(file('latency'), 'utf8') : process.env.LATENCY ?? 5;
    setInterval(() => existsSync(file('hold')) || console.log('MOSS frame latency=' + latency), 20);`,
};

const appsOf = async (user, ...args) => (await user.json(['device', 'apps', ...args])).value.apps;
const statesIn = ({ shipment }) =>
  Object.fromEntries(shipment.boards.map(({ device, state }) => [device, state]));

describe('moss ship', () => {
  let board;
  before(async function () {
    needs(this, 'sshd');
    board = await startSshd({ env: BRISK });
  });
  after(() => board?.stop());

  together({
    async 'builds and keeps a release on each board, and after a bad canary goes back and stops'() {
      const user = userWith({ ...QUICK, build: 'cp main.js built.js', run: 'node built.js' }, APP, BRISK);
      board.addTo(user, 'b');
      await user.moss(LOCALLY);
      const first = await user.json(['ship', '--devices', 'local,b']);
      expect(first.value, first.all).to.include({ kind: 'ship', verdict: 'pass', exitCode: 0 });
      const { digest } = first.value.shipment;

      writeFiles(user.workspace, { 'app/new': '' });
      await user.moss(['check', 'check.yaml', '--device', 'b']);
      writeFiles(user.home, { latency: '50' });
      const second = await user.json(['ship', '--devices', 'local,b', '--junit', 'out.xml']);
      expect(second.value).to.include({ verdict: 'fail', exitCode: 1 });
      expect(statesIn(second.value)).to.deep.equal({ local: 'taken_back', b: 'untouched' });
      expect(readFileSync(join(user.workspace, 'out.xml'), 'utf8')).to.match(
        /name="the release stays"><failure/,
      );

      const [apps, verified, metrics] = await Promise.all([
        appsOf(user, '--devices', 'local,b'),
        user.moss(['runs', 'verify']),
        user.moss(['device', 'fleet', 'metrics']),
      ]);
      expect(apps).to.have.length(2);
      for (const app of apps)
        expect(app).to.include({ name: 'cam', release: 1, digest, state: 'running', restarts: 0 });
      expect(verified.code, verified.all).to.equal(0);
      expect(metrics.stdout).to.include('moss_device_app_up{device="b",app="cam"} 1');
      expect(metrics.stdout).to.match(/app_silent_seconds\{device="b",app="cam"\} \d/);
      expect((await user.json(['device', 'restart', 'b', 'cam'])).value).to.include({ ok: true, release: 1 });

      await user.moss(['device', 'reserve', 'b'], { env: { MOSS_PERSON: 'ada' } });
      for (const command of ['stop b cam', 'remove b --purge']) {
        const { code, stderr } = await user.moss(['device', ...command.split(' ')]);
        expect([code, stderr.includes('reserved by ada')], stderr).to.eql([2, true]);
      }
      await user.moss(['device', 'release', 'b', '--force']);
    },

    async "ships a sweep's best variant with the file's secret, and says what it could not judge"() {
      const scored = { after: 'echo MOSS metric map=0.9', expect: [...QUICK.expect, 'map >= 0.5'] };
      const user = userWith(
        {
          ...QUICK,
          ...scored,
          env: { LATENCY: '9', API_TOKEN: TOKEN },
          before: `test "$API_TOKEN" = ${TOKEN}`,
        },
        APP,
      );
      await user.moss([...LOCALLY, '--sweep', 'LATENCY=3,7', '--minimize', 'latency.max']);
      const { value } = await user.json(['ship']);
      expect(value.verdict).to.equal('pass');
      expect(
        readFileSync(join(user.workspace, '.moss/runs', value.runId, 'events.jsonl'), 'utf8'),
      ).not.to.include(TOKEN);
      expect(value.criteria.map(({ observed }) => observed)).to.deep.equal([3]);
      expect(value.gates[0])
        .to.include({ kind: 'unjudged' })
        .and.have.property('reason')
        .include('map >= 0.5');
    },

    async 'takes back a service that dies while it is measured, though it would start again'() {
      const dies = `if (require('fs').existsSync(process.env.HOME + '/die')) setTimeout(() => process.exit(), 60);`;
      const user = userWith({ ...QUICK, duration: '2s' }, { 'main.js': dies + APP['main.js'] });
      await user.moss(LOCALLY);
      writeFiles(user.home, { die: '' });
      const { value } = await user.json(['ship']);
      expect(value).to.include({ verdict: 'fail', next: null });
      expect(value.shipment.boards[0]).to.include({ state: 'taken_back', release: null });
    },

    async 'goes back at Ctrl+C, and a resume ends what a killed host left'() {
      const user = userWith(QUICK, APP);
      await user.moss(LOCALLY);
      writeFiles(user.home, { hold: '' });
      async function cutShort(args, signal) {
        const started = user.start(args);
        await waitFor('a trial', async () => (await appsOf(user, 'local'))[0]?.onTrial);
        started.child.kill(signal);
        return started.done;
      }
      expect((await cutShort(['ship'], 'SIGINT')).code).to.equal(130);
      expect((await appsOf(user, 'local')).filter(({ state }) => state === 'running')).to.deep.equal([]);
      await cutShort(['resume'], 'SIGKILL');
      expect((await user.moss(['resume'], { env: { MOSS_SHELL_ID: '1' } })).stderr).to.include(
        'a model may not',
      );
      rmSync(join(user.home, 'hold'));
      const { value, all } = await user.json(['resume']);
      expect(value, all).to.include({ kind: 'ship', verdict: 'pass' });
      expect((await appsOf(user, 'local'))[0]).to.include({ state: 'running', onTrial: false });
      expect((await user.moss(['runs', 'verify'])).code).to.equal(0);
    },

    async 'lets no later check or goal pass on what the shipped service publishes'() {
      const probe = { run: 'touch ~/topic; tail -s 0.02 -n 0 -f ~/topic' };
      const check = {
        name: 'cam',
        deploy: 'app',
        run: 'sh main.sh',
        probe,
        expect: ['level > 0 for 500ms'],
        maxGap: '10s',
      };
      const user = await goalUser([], {
        'check.yaml': JSON.stringify(check),
        'app/main.sh': 'while :; do echo MOSS metric level=1 >> ~/topic; sleep 0.03; done',
      });
      const flags = ['check.yaml', '--device', 'local'];
      await user.moss(['check', ...flags]);
      expect(await user.moss(['ship'])).to.include({ code: 0 });
      writeFiles(user.workspace, { 'app/main.sh': 'sleep 60' });
      for (const command of [['check'], ['goal', 'Mend it.', '--check']]) {
        const { code, all } = await user.moss([...command, ...flags]);
        expect(code, all).to.equal(9);
        expect(all).to.include('Stop it first: moss device stop local cam');
      }
      expect(user.sent()).not.to.include('Mend it.');
    },

    async 'ships the build that a goal passed, and no goal without a check'() {
      const check = JSON.stringify({ ...QUICK, deploy: 'app', run: 'node main.js' });
      const files = { 'check.yaml': check, 'app/main.js': ticker().replace('latency=5', 'latency=50') };
      const user = await goalUser([write('app/main.js', ticker())], files);
      user.model.review.script.push('Fine.', 'Fine.', 'Fine.');
      await user.goal('--check', 'check.yaml', '--device', 'local');
      expect(await user.moss(['ship']))
        .to.include({ code: 2 })
        .and.have.property('stderr')
        .include('--unreviewed');
      const { value, all } = await user.json(['ship', '--unreviewed']);
      expect(value.verdict, all).to.equal('pass');
      expect(value.gates.map(({ kind }) => kind)).to.include('unreviewed');
      await user.goal('--accept', 'true', '--no-review');
      expect(await user.moss(['ship']))
        .to.include({ code: 2 })
        .and.have.property('stderr')
        .include('without a check');
    },
  });
});
