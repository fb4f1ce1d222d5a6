// Checks over a real SSH server.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { loadCheck } from '../../host/check/definition/file.ts';
import { resumeCheck, runCheck } from '../../host/check/run.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { findRun } from '../../host/ledger/store.ts';
import { evidenceOf, ticker, together, told, userWith } from '../support/checks.ts';
import { isAlive, kill, processesWithHomeIn } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { closedPort, register, startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';

const CHECK = ['check', 'check.yaml'];

describe('a check over SSH', () => {
  const boards = [];
  before(function () {
    needs(this, 'sshd');
  });
  after(() => Promise.all(boards.map((board) => board.stop())));

  async function newBoard(user, id = 'board', { env = {}, ...fields }: any = {}) {
    const board = await startSshd({ env });
    boards.push(board);
    board.addTo(user, id, fields);
    return board;
  }

  async function hasFinished(user) {
    const { value } = await user.json(['device', 'jobs', 'board']);
    return value.jobs.every(({ state }) => state !== 'running');
  }

  function expectEveryFrameOnce(user) {
    const numbers = evidenceOf(user).samples('n');
    expect(numbers.length).to.be.above(60);
    expect(numbers).to.deep.equal(numbers.map((_, index) => index + 1));
  }

  function killAgent(board) {
    function isAgent(pid) {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').includes('serve');
      } catch {
        return false;
      }
    }
    const agents = processesWithHomeIn(board.home).filter(isAgent);
    expect(agents).to.have.length(1);
    kill(agents[0]);
  }

  describe('of ffmpeg', () => {
    before(function () {
      needs(this, 'ffmpeg');
    });

    async function ffmpegAt(rate) {
      const run = `ffmpeg -re -f lavfi -i testsrc=size=160x120:rate=${rate} -f null -`;
      // Halfway between the two rates, so that no pause of a busy machine decides the verdict.
      const user = userWith({ run, parser: 'ffmpeg', maxGap: '5s', expect: 'fps.mean >= 20 for 5s' });
      await newBoard(user);
      return user.json(CHECK);
    }

    together({
      async 'passes at 30 FPS'() {
        const { code, value } = await ffmpegAt(30);
        expect(code, value.reason).to.equal(0);
        expect(value.criteria[0]).to.include({ device: 'board', result: 'pass' });
        expect(value.criteria[0].observed).to.be.below(45);
      },
      async 'fails at 10 FPS'() {
        const { code, value } = await ffmpegAt(10);
        expect(code).to.equal(1);
        expect(value.criteria[0].observed).to.be.within(5, 15);
      },
    });
  });

  describe('that loses its link or its host', () => {
    /** The workload goes on until it is let go, so that each fault falls inside the measurement. */
    function heldUser(each = '') {
      const spin = 'function spin() { for (let step = 0; step < 1e7; step++); }';
      const end = `if (n > 60 && require('fs').existsSync(process.env.HOME + '/go')) return;`;
      const main = `${spin}\n${ticker(30, each + end)}`;
      return userWith({ expect: ['latency < 6', 'fps.count > 60'] }, { 'main.js': main });
    }
    const letGo = (board) => writeFiles(board.home, { go: '' });

    async function cutAndMend(board, check) {
      await told(check, 'measuring until');
      board.cable.unplug();
      await told(check, 'the link is lost');
      board.cable.restore();
      await told(check, 'the link is back');
      letGo(board);
      return check.done;
    }

    together({
      async 'redials, and neither loses nor doubles a sample'() {
        const user = heldUser();
        const { code, all } = await cutAndMend(await newBoard(user), user.start(CHECK));
        expect(code, all).to.equal(0);
        expectEveryFrameOnce(user);
      },

      async 'brings the profile home too'() {
        const user = heldUser('spin();');
        const board = await newBoard(user);
        const { stdout } = await cutAndMend(board, user.start([...CHECK, '--profile', '--json']));
        const { profile } = JSON.parse(stdout);
        expect(profile.find((row) => row.function === 'spin')).to.include({ file: 'app/main.js' });
      },

      async 'goes on after the host is killed, and the verdict is collected later'() {
        const user = heldUser();
        const board = await newBoard(user);
        const check = user.start(CHECK);
        await told(check, 'measuring until');
        check.child.kill('SIGKILL');
        await check.done;
        letGo(board);
        const { id, record } = findRun(user.workspace);
        expect(record).to.include({ status: 'interrupted', verdict: null });
        const { code, value } = await user.json(['task', 'resume', id]);
        expect(code).to.equal(0);
        expect(value).to.include({ runId: id, verdict: 'pass', attempts: 1 });
        expectEveryFrameOnce(user);
        expect((await user.json(['device', 'jobs', 'board'])).value.jobs).to.have.length(1);
        expect(await user.moss(['runs', 'verify'])).to.include({ code: 0 });
      },

      async 'gives up on a link that stays down, and collects the same job once it is back'() {
        const { workspace } = heldUser();
        const board = await newBoard(undefined, 'flaky');
        const options = { signal: new AbortController().signal };
        const listener = ({ type }) => type === 'measurement_started' && board.cable.unplug();
        const check = loadCheck(join(workspace, 'check.yaml'));
        const lost = await runCheck(workspace, check, ['flaky'], { ...options, patienceMs: 200, listener });
        expect(lost).to.include({
          verdict: 'inconclusive',
          exitCode: 10,
          next: `moss task resume ${lost.runId}`,
        });
        letGo(board);
        board.cable.restore();
        const collected = await resumeCheck(workspace, lost.runId, options);
        expect(collected, collected.reason).to.include({
          verdict: 'pass',
          exitCode: 0,
        });
        expect(entriesOf(findRun(workspace).entries, 'measurement_started')).to.have.length(1);
        expectEveryFrameOnce({ workspace });
      },

      async 'lists as running while it is detached, and is collected by whoever follows it'() {
        const user = userWith({
          run: 'node main.js & until [ -e ~/go ]; do sleep 0.1; done',
          expect: 'latency < 4',
        });
        const board = await newBoard(user);
        const { runId } = (await user.json([...CHECK, '--detach'])).value;
        const impatient = await user.json(['runs', 'follow', '--timeout', '1s']);
        expect(impatient.code).to.equal(1);
        expect(impatient.value.runs[0]).to.include({ runId, status: 'running', exitCode: null });
        const following = user.start(['runs', 'follow', '--json']);
        await told(following, 'measuring on');
        await waitFor('a frame', async () =>
          (await user.moss(['device', 'logs', 'board'])).stdout.includes('MOSS'),
        );
        letGo(board);
        const { code, stdout } = await following.done;
        expect(code).to.equal(0);
        expect(JSON.parse(stdout).runs[0]).to.include({ runId, status: 'verify_failed', attempts: 1 });
        expect(entriesOf(findRun(user.workspace).entries, 'measurement_started')).to.have.length(1);
      },

      async 'no longer lists as running once its time is up, and is still collected'() {
        const user = userWith({ run: 'echo MOSS frame latency=5', expect: 'latency < 6', timeout: '3s' });
        await newBoard(user);
        const { runId } = (await user.json([...CHECK, '--detach'])).value;
        await waitFor('its time', () => findRun(user.workspace).record.status === 'interrupted');
        expect(findRun(user.workspace).record.reason).to.include('not been collected');
        expect((await user.json(['runs', 'follow', runId])).value.runs[0]).to.include({ verdict: 'pass' });
      },

      async 'detaches, and later judges the build that ran, once'() {
        const user = userWith({ expect: 'latency < 4 for 1s' });
        await newBoard(user);
        const { code, value } = await user.json([...CHECK, '--detach']);
        expect(code).to.equal(0);
        expect(value).to.include({
          status: 'running',
          verdict: null,
          next: `moss task resume ${value.runId}`,
        });
        await waitFor('the board to end the job by itself', () => hasFinished(user));
        writeFiles(user.workspace, { 'app/main.js': ticker().replace('latency=5', 'latency=1') });
        const collected = await user.moss(['task', 'resume', value.runId]);
        expect(collected.code, collected.all).to.equal(1);
        expect(collected.stderr).to.include('The files have changed since');
        await user.moss(['task', 'resume', value.runId]);
        expect(findRun(user.workspace).record).to.include({ verdict: 'fail', attempts: 1 });
      },
    });
  });

  describe('whose board fails in mid-run', () => {
    const endless = { expect: 'latency < 6 for 10m' };

    together({
      async 'is inconclusive when the agent dies'() {
        const user = userWith(endless);
        const board = await newBoard(user);
        const check = user.start(CHECK);
        await told(check, 'measuring for');
        killAgent(board);
        const { code, stdout } = await check.done;
        expect(code).to.equal(9);
        expect(stdout).to.match(/^INCONCLUSIVE .*agent/m);
      },

      async 'is inconclusive when the board has lost its records'() {
        const user = userWith(endless);
        await newBoard(user);
        const { value } = await user.json([...CHECK, '--detach']);
        await newBoard(user);
        const { code, stdout } = await user.moss(['task', 'resume', value.runId]);
        expect(code).to.equal(9);
        expect(stdout).to.match(/^INCONCLUSIVE .*no longer has the records/m);
      },

      async 'is inconclusive after a reboot'() {
        const user = userWith(endless);
        const board = await newBoard(user);
        const check = user.start(CHECK);
        await told(check, 'measuring for');
        board.cable.unplug();
        // A power cut: every process of the board goes at once, and the next boot has another id.
        const running = processesWithHomeIn(board.home);
        for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const pid of running) kill(pid, signal);
        await waitFor('the board to halt', () => !running.some(isAlive));
        const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
        for (const name of readdirSync(board.folder, { recursive: true, encoding: 'utf8' })) {
          const path = join(board.folder, name);
          if (name.endsWith('.json'))
            writeFileSync(path, readFileSync(path, 'utf8').replaceAll(bootId, 'old'));
        }
        const rebooted = await startSshd({ home: board.home, key: board.key, hostKey: board.hostKey });
        boards.push(rebooted);
        check.child.kill('SIGKILL');
        await check.done;
        rebooted.addTo(user);
        const { code, stdout } = await user.moss(['task', 'resume', findRun(user.workspace).id]);
        expect(code).to.equal(9);
        expect(stdout).to.match(/^INCONCLUSIVE .*reboot/m);
      },
    });
  });

  describe('of several boards', () => {
    const user = userWith({ run: 'echo MOSS metric load=$LOAD', expect: 'load < 5' });
    const results = ({ criteria }) => criteria.map(({ device, result }) => `${device} ${result}`);
    /** The same boards, with a ledger of their own. */
    const elsewhere = () => ({ cwd: scratch() });
    const FILE = ['check', join(user.workspace, 'check.yaml')];
    let good;

    before(async () => {
      good = await newBoard(user, 'good', { env: { LOAD: '1' }, labels: { site: 'lab' } });
      await newBoard(user, 'bad', { env: { LOAD: '9' } });
      register(user, { id: 'dead', host: '127.0.0.1', port: await closedPort(), key: good.key.path });
    });

    together({
      async 'passes only if all do, and a failure outranks an unreachable board'() {
        const { code, value } = await user.json([...FILE, '--all'], elsewhere());
        expect(code).to.equal(1);
        expect(results(value)).to.deep.equal(['good pass', 'bad fail', 'dead inconclusive']);
      },
      async 'exits 10 when the rest pass and one is unreachable'() {
        const { code, stdout } = await user.moss([...FILE, '--devices', 'good,dead'], elsewhere());
        expect(code).to.equal(10);
        expect(stdout)
          .to.match(/^good +load < 5 +1 +PASS/m)
          .and.to.match(/^INCONCLUSIVE +1 of 2 boards/m);
      },
      async 'stops after a bad canary'() {
        const { code, value } = await user.json(
          [...FILE, '--devices', 'bad,good', '--canary', '1'],
          elsewhere(),
        );
        expect(code).to.equal(1);
        expect(results(value)).to.deep.equal(['bad fail', 'good inconclusive']);
        expect(value.criteria[1].reason).to.include('canary');
      },
      async 'goes on after a good canary'() {
        const { value } = await user.json([...FILE, '--devices', 'good,bad', '--canary', '1'], elsewhere());
        expect(results(value)).to.deep.equal(['good pass', 'bad fail']);
      },
      async 'selects by label, and does not guess among several'() {
        const { code, value } = await user.json([...FILE, '--label', 'site=lab'], elsewhere());
        expect([code, ...results(value)]).to.deep.equal([0, 'good pass']);
        expect(await user.moss(FILE)).to.include({ code: 2 });
        expect(await user.moss([...FILE, '--label', 'site=moon'])).to.include({ code: 2 });
      },
    });

    it('does not pass a resumed check whose boards measured different builds', async () => {
      const { code, value } = await user.json([...CHECK, '--devices', 'good,dead']);
      expect(code).to.equal(10);
      good.addTo(user, 'dead');
      writeFiles(user.workspace, { 'app/new': '' });
      const resumed = await user.json(['task', 'resume', value.runId]);
      expect(resumed.code).to.equal(9);
      expect(resumed.value.reason).to.include('have changed since they were deployed to good');
    });
  });
});
