import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { entriesOf } from '../../../host/ledger/events.ts';
import { findRun, runIds } from '../../../host/ledger/store.ts';
import { LOCALLY, together, told, userWith } from '../../support/checks.ts';
import { initRepository } from '../../support/git.ts';
import { newUser } from '../../support/moss.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startSshd } from '../../support/sshd.ts';

const CHECK = { run: 'sh main.sh', expect: ['latency.mean < 100ms'] };
const costing = (ms) => `echo "MOSS frame latency=${ms}"\n`;
const against = (baseline, ...more) => [...LOCALLY, '--baseline', baseline, ...more];
const labelsOf = (user) =>
  entriesOf(findRun(user.workspace).entries, 'round_started').map(({ step }) => step.label);

function changed(before, after, check = {}) {
  const user = userWith({ ...CHECK, ...check }, { 'main.sh': before }, { TMPDIR: scratch() });
  initRepository(user.workspace);
  writeFiles(user.workspace, { 'app/main.sh': after });
  return user;
}

describe('moss check --baseline, with a git revision', () => {
  together({
    async 'measures both in a balanced order, each built in its own folder, and fails a loss'() {
      const user = changed(costing(20), costing(30), { build: 'pwd >> ~/builds' });
      const { code, value, all } = await user.json(against('main', '--html', 'r.html', '--junit', 'r.xml'));
      expect(code, all).to.equal(1);
      const row = { device: 'local', metric: 'latency.mean', unit: 'ms', baseline: 20, observed: 30 };
      expect(value.comparison).to.deep.equal([{ ...row, change: 0.5, low: 0.5, high: 0.5, result: 'worse' }]);
      expect(value.criteria[0]).to.include({ observed: 30, result: 'pass' });
      expect(
        labelsOf(user)
          .map((label) => label[0])
          .join(''),
      ).to.equal('nbbnnbbn');
      expect(new Set(readFileSync(join(user.home, 'builds'), 'utf8').trim().split('\n')).size).to.equal(2);
      const read = (name) => readFileSync(join(user.workspace, name), 'utf8');
      expect(read('r.xml')).to.match(/latency.mean against the baseline"><failure/);
      expect(read('r.html')).to.include('WORSE').and.to.include('<circle');
      expect((await user.moss(['runs', 'show'])).stdout).to.match(/latency.mean +20 ms +30 ms +\+50%/);
      expect((await user.json(['runs', 'verify'])).value.problems).to.deep.equal([]);
    },

    async "fails a loss that lies in the check's own commands and variables, and gives both what is set"() {
      const file = (cost, flag, bound) =>
        `deploy: app\nbuild: echo ${cost} > built\nrun: sh main.sh ${flag}\nenv: { A: ${cost}, B: ${cost} }\nexpect: latency.mean < ${bound}ms`;
      const main = costing('$(($(cat built) + $1 + A + B))');
      const user = newUser({ 'c.yaml': file(1, 10, 5), 'app/main.sh': main });
      initRepository(user.workspace);
      writeFiles(user.workspace, { 'c.yaml': file(2, 20, 900) });
      const args = ['check', 'c.yaml', '--device', 'local', '--baseline', 'main', '--repeat', '2'];
      const { code, stdout } = await user.moss([...args, '--set', 'B=100']);
      expect(stdout)
        .to.match(/latency.mean +112 ms +124 ms/)
        .and.include('its own "build", "env", "run"');
      const [{ points }] = (await user.json(['runs', 'trend', 'c'])).value.lines;
      expect(points[0]).to.include({ value: 124, verdict: 'fail' });
      expect(code).to.equal(1);
    },

    async "gives the baseline its submodule and today's ignored files, and leaves the repository as it was"() {
      const library = scratch({ cost: '20', '.gitignore': '*.bin\n' });
      initRepository(library);
      // No process has so high an id, so this copy is one that a killed moss left.
      const tmp = scratch({ 'moss-baseline-99999999-aB3xYz/main.sh': '' });
      const main =
        'echo "MOSS frame latency=$(($(cat lib/cost) + $(cat 模型.bin) + $(cat new 2>/dev/null || echo 0)))"';
      const check = JSON.stringify({ ...CHECK, deploy: '../robot/app' });
      const files = { 'robot/app/main.sh': main, 'checks/c.yaml': check, '.gitignore': '*.bin\n' };
      const user = newUser(files, { TMPDIR: tmp });
      const git = initRepository(user.workspace);
      git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library, 'robot/app/lib');
      git('commit', '--quiet', '-m', 'Add the library');
      const today = {
        'lib/cost': '4',
        'lib/w.bin': '',
        '模型.bin': '20',
        '.mossignore': '!*.bin\n',
        new: '6',
      };
      writeFiles(join(user.workspace, 'robot/app'), today);
      const state = () => [
        readFileSync(join(user.workspace, '.git/index')),
        statSync(join(user.workspace, '.git')).mtimeMs,
      ];
      const before = state();
      const link = join(scratch(), 'link');
      symlinkSync(user.workspace, link);
      const args = [
        'check',
        join(link, 'checks/c.yaml'),
        '--device',
        'local',
        '--baseline',
        'HEAD',
        '--repeat',
        '2',
      ];
      const { code, stdout, all } = await user.moss(args);
      expect(code, all).to.equal(0);
      expect(stdout).to.match(/latency.mean +40 ms +30 ms +-25% .*BETTER/);
      expect(stdout)
        .to.include("both builds have today's: robot/app/lib/w.bin, robot/app/模型.bin")
        .and.to.match(/lacks them: .*app\/new/);
      expect(state()).to.deep.equal(before);
      expect(readdirSync(tmp).filter((name) => name.startsWith('moss-baseline'))).to.deep.equal([]);
    },

    async 'is inconclusive where the noise is too large, or the baseline gives no figure'() {
      const erratic = `echo . >> ~/runs; ${costing('$((10 + $(wc -l < ~/runs) % 2 * 30))')}`;
      const noisy = await changed(costing(20), erratic).json(against('HEAD', '--repeat', '2'));
      expect(noisy.code, noisy.all).to.equal(9);
      expect(noisy.value.comparison[0].result).to.equal('unsure');
      const broken = await changed('exit 3', costing(20)).json(against('HEAD'));
      expect(broken.code, broken.all).to.equal(9);
      expect(broken.value.reason).to.include('The baseline gave no latency.mean');
      const crashed = await changed(`${costing(90)}exit 3`, costing(20)).json(against('HEAD'));
      expect(crashed.code, crashed.all).to.equal(9);
    },

    async 'fails a build that is better on each board, and still misses a criterion'() {
      const user = changed(costing(300), costing(200));
      const board = await startSshd();
      board.addTo(user);
      const args = ['check', 'check.yaml', '--devices', 'local,board', '--baseline', 'HEAD', '--repeat', '2'];
      const { code, value, all } = await user.json(args).finally(() => board.stop());
      expect(code, all).to.equal(1);
      const results = value.comparison.map(({ device, result }) => `${device} ${result}`);
      expect(results, all).to.deep.equal(['local better', 'board better']);
    },

    async 'goes on after its process is killed, and measures no run twice'() {
      const held = 'echo >> ~/runs; until [ $(wc -l < ~/runs) -lt 3 ] || [ -e ~/go ]; do sleep 0.05; done';
      const user = changed(`${held}; ${costing(20)}`, `${held}; ${costing(20.2)}`);
      const started = user.start(against('HEAD', '--repeat', '2'));
      await told(started, 'baseline, run 2');
      started.child.kill('SIGKILL');
      await started.done;
      writeFiles(user.home, { go: '' });
      const { code, value, all } = await user.json(['task', 'resume', findRun(user.workspace).id]);
      expect(code, all).to.equal(0);
      expect(value.comparison[0]).to.include({ change: 0.01, result: 'same' });
      expect(labelsOf(user)).to.have.length(4);
    },
  });
});

describe('moss check --baseline, with a stored run', () => {
  together({
    async 'takes its id or its export, and says that one run cannot show noise'() {
      const user = userWith(CHECK, { 'main.sh': costing(20) });
      const { runId } = (await user.json(LOCALLY)).value;
      const exported = (await user.moss(['runs', 'export', runId, '--format', 'json'])).stdout;
      writeFiles(user.workspace, { 'old.json': `\ufeff${exported.replaceAll('\n', '\r\n')}` });
      const same = await user.moss(against(runId));
      expect(same.code, same.all).to.equal(0);
      expect(same.stdout).to.include('one run cannot show noise');
      expect(labelsOf(user)).to.have.length(1);
      writeFiles(user.workspace, { 'app/main.sh': costing(24) });
      const slower = await user.json(against('old.json'));
      expect(slower.code, slower.all).to.equal(1);
      expect(slower.value.comparison[0]).to.include({ change: 0.2, result: 'worse' });
      expect(labelsOf(user), 'a loss is measured again before it counts').to.have.length(5);
      expect((await user.moss(against('old.json', '--threshold', '25%'))).code).to.equal(0);
    },

    async "refuses a check by which the baseline would run today's code"() {
      const files = { 'main.sh': './det', 'det.c': 'old', '.gitignore': 'det\n', '.mossignore': '!det\n' };
      const user = userWith(CHECK, files);
      initRepository(user.workspace);
      writeFiles(user.workspace, {
        'app/det': '\x7fELF',
        'app/det.c': 'new',
        'whole.yaml': JSON.stringify({ ...CHECK, run: `cd ${user.workspace}/app && sh main.sh` }),
        'host.yaml': JSON.stringify({ ...CHECK, deploy: 'app', hostBuild: 'cc ${OPT} det.c' }),
      });
      for (const [args, words] of [
        [against('HEAD'), 'app/det.c has changed, but app/det is not in git'],
        [['check', 'whole.yaml', '--device', 'local', '--baseline', 'HEAD'], 'by its whole path'],
        [['check', 'host.yaml', '--device', 'local', '--sweep', 'OPT=-O0,-O3'], 'hostBuild uses OPT'],
      ] as [string[], string][]) {
        const { code, stderr } = await user.moss(args);
        expect(stderr).to.include(words);
        expect(code).to.equal(2);
      }
    },

    async 'refuses what cannot be a baseline, before anything runs'() {
      const user = changed(costing(20), costing(20));
      const other = { version: 1, runId: 'r1', kind: 'check', goal: 'lidar', startedAt: 1, criteria: [] };
      const built = {
        'app/det': '\x7fELF',
        '.gitignore': 'det\n',
        'app/.mossignore': '!det\n',
        'det.yaml': JSON.stringify({ ...CHECK, deploy: 'app', run: './det' }),
      };
      const untracked = JSON.stringify({ ...CHECK, deploy: 'bin' });
      writeFiles(user.workspace, {
        'other.json': JSON.stringify(other),
        'bin/x': '',
        'bin.yaml': untracked,
        ...built,
      });
      const refusals = [
        [against('mian'), 'no git revision, stored run or file'],
        [against('other.json'), 'of another check: "lidar"'],
        [against('app/main.sh'), 'not JSON'],
        [['check', 'bin.yaml', '--device', 'local', '--baseline', 'HEAD'], 'has no bin'],
        [['check', 'det.yaml', '--device', 'local', '--baseline', 'HEAD'], 'app/det is not in git'],
      ];
      for (const [args, words] of refusals) {
        const { code, stderr } = await user.moss(args);
        expect(stderr).to.include(words);
        expect(code).to.equal(2);
      }
      expect(runIds(user.workspace)).to.deep.equal([]);
    },
  });
});
