// The SDK and the examples as a user gets them: from the packed tarball, with none of this checkout's packages.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { parse } from 'yaml';
import { textAt } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { shell, write } from '../support/goal.ts';
import { call, startModel } from '../support/model.ts';
import { newUser, ROOT } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';

const SNAPSHOT = join(ROOT, 'test/sdk/api.txt');

/**
 * These tell the camera example's two pipelines apart, of which the slow one sleeps for 100 ms in each frame. Its own
 * bounds are on the rate, which a busy machine breaks.
 */
const STEADY_BOUNDS = { maxGap: '30s', expect: ['latency.p50 < 90ms for 2s', 'edges.min > 100'] };

const execute = (user, program, args, env = {}) =>
  promisify(execFile)(program, args, { cwd: user.workspace, env: { ...user.env, ...env } }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });

/** From a copy without scripts: `prepare` would build dist/ anew under the other tests. */
async function pack() {
  const { scripts: _, ...manifest } = JSON.parse(textAt(ROOT, 'package.json'));
  const packer = newUser({ 'package.json': JSON.stringify(manifest) });
  for (const name of manifest.files.filter((one) => !one.startsWith('!'))) {
    const filter = (path) => basename(path) !== 'cache';
    cpSync(join(ROOT, name), join(packer.workspace, name), { recursive: true, filter });
  }
  return join(packer.workspace, (await execute(packer, 'npm', ['pack', '--silent'])).stdout.trim());
}

describe('the package', function () {
  this.timeout(120_000);
  const user = newUser(
    { 'package.json': '{}' },
    { npm_config_offline: 'true', npm_config_update_notifier: 'false' },
  );
  const installed = join(user.workspace, 'node_modules/moss-edge');
  const node = (args, env?) => execute(user, process.execPath, args, env);
  let tarball;

  before(async () => {
    tarball = await pack();
    await execute(user, 'npm', ['install', '--no-audit', '--no-fund', tarball]);
    cpSync(join(installed, 'examples'), user.workspace, { recursive: true });
    for (const name of ['camera/camera.yaml', 'camera/slow.yaml']) {
      const check = { ...parse(textAt(user.workspace, name)), ...STEADY_BOUNDS };
      writeFiles(user.workspace, { [name]: JSON.stringify(check) });
    }
  });

  it('has the API of its snapshot', () => {
    const types = join(installed, 'dist/types');
    const sdk = readdirSync(join(types, 'host/sdk')).map((name) => `host/sdk/${name}`);
    const declared = [
      'host/index.d.ts',
      'host/ledger/record.d.ts',
      'host/goal/acceptance/provider.d.ts',
      ...sdk.sort(),
    ]
      .map(
        (name) => `# ${name}\n${textAt(types, name).replaceAll(/^ *\/\*\*[^]*?\*\/\n|^import .*\n/gm, '')}`,
      )
      .join('\n');
    if (process.env.UPDATE_SNAPSHOT) writeFileSync(SNAPSHOT, declared);
    expect(declared, 'If this change is meant, run with UPDATE_SNAPSHOT=1').to.equal(
      readFileSync(SNAPSHOT, 'utf8'),
    );
  });

  it("has types that need no package but Node's own, and that refuse a mistake", async () => {
    const program = `
      import { check, openAgent, type RunRecord } from 'moss-edge';
      const record: RunRecord = await check('camera.yaml', { device: 'local' });
      for await (const event of (await openAgent()).chat(record.reason)) if (event.type === 'turn') event.message.text;
      // @ts-expect-error
      check('camera.yaml', { devise: 'local' });`;
    writeFileSync(join(user.workspace, 'typed.mts'), program);
    const typeRoots = scratch();
    symlinkSync(join(ROOT, 'node_modules/@types/node'), join(typeRoots, 'node'));
    const flags = `--strict --noEmit --module nodenext --target es2023 --types node --typeRoots ${typeRoots}`;
    const { stdout } = await node([
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      ...flags.split(' '),
      'typed.mts',
    ]);
    expect(stdout).to.equal('');
  });

  it('does nothing when it is imported', async () => {
    const program = `
      const state = () => JSON.stringify([
        process.eventNames(), process.env, process.title, Object.keys(globalThis), process.exitCode, Error.stackTraceLimit,
      ]);
      const before = state();
      const names = Object.keys(await import('moss-edge'));
      if (state() !== before) throw new Error(before + state());
      console.log(names.join(' '));`;
    const home = scratch();
    const printed = await node(['--input-type=module', '-e', program], { HOME: home, MOSS_CONFIG_DIR: home });
    const stdout =
      'Exit MossError check compareRuns listDevices listRuns mergeRuns openAgent openDevice readRun readTrend resumeCheck resumeShipment saveReport ship verifyRun\n';
    expect(printed).to.deep.equal({ stdout, stderr: '' });
    expect([readdirSync(home), existsSync(join(user.workspace, '.moss'))]).to.deep.equal([[], false]);
  });

  describe('its examples', () => {
    it('check a board inside a mocha test', async () => {
      const mocha = join(ROOT, 'node_modules/mocha/bin/mocha.js');
      expect((await node([mocha, 'sdk/board.test.mjs'], { BOARD: 'local' })).stdout).to.include('2 passing');
    });

    it('deploy, and run a command', async () => {
      expect((await node(['sdk/deploy.mjs', 'local'])).stdout).to.match(/^Release 1 is on .*\ncamera\.mjs\n/);
    });

    it('measure with a parser of their own', async () => {
      expect((await node(['sdk/parser.mjs', 'local'])).stdout).to.equal(
        'pass  latency.count == 20: 20\npass  latency.max < 15ms: 12\n',
      );
    });

    it('keep memories in a store of their own', async () => {
      const model = await startModel(['It is video2.', 'Unknown.']);
      await node(['sdk/memory.mjs', 'rover', 'remember', 'The camera is /dev/video2.']);
      expect((await node(['sdk/memory.mjs', 'rover', 'ask', 'Which?'], model.env)).stdout).to.equal(
        'It is video2.\n',
      );
      await node(['sdk/memory.mjs', 'arm', 'ask', 'Which?'], model.env);
      expect(model.requests.map((body) => JSON.stringify(body).includes('/dev/video2'))).to.eql([
        true,
        false,
      ]);
    });

    it('reach a goal with a plugin and a verdict provider', async () => {
      const model = await startModel([
        shell('echo gpioset'),
        write('pins.json', '{"left_motor": 1, "right_motor": 13}'),
        'Done.',
        call('pin_of', { part: 'left_motor' }),
        ({ messages }) => write('pins.json', `{"left_motor": ${messages.at(-1).content}, "right_motor": 13}`),
        'Done.',
      ]);
      const { stdout } = await node(['sdk/goal.mjs'], model.env);
      expect(stdout).to.match(
        /^fail: .*Wrong: left_motor\.\ncalls pin_of\n.*\npass: .*Every pin is right\.\n$/m,
      );
      expect(JSON.stringify(model.requests.at(-1)))
        .to.include('Never guess a pin')
        .and.include('The motors are live.');
    });

    /** Runs a workflow's shell steps against a real sshd, as a runner would: after a failure, only those with an `if`. */
    async function runJob(steps, runner, values, path = '') {
      const temp = scratch({ path, summary: '' });
      const context = {
        'runner.temp': temp,
        'vars.MOSS_PACKAGE': tarball,
        ...values,
      };
      const failures: { name: string; message: string }[] = [];
      for (const { name, run, env = {}, if: condition } of steps.filter((step) => step.run)) {
        if (failures.length > 0 && !condition) continue;
        const filled = Object.entries<string>(env).map(([variable, value]) => [
          variable,
          value.replace(/\$\{\{ (\S+) \}\}/g, (_, key) => context[key]),
        ]);
        await execute(runner, 'bash', ['-e', '-c', run], {
          ...Object.fromEntries(filled),
          RUNNER_TEMP: temp,
          GITHUB_PATH: join(temp, 'path'),
          GITHUB_STEP_SUMMARY: join(temp, 'summary'),
          PATH: [textAt(temp, 'path').trim(), user.env.PATH].filter(Boolean).join(delimiter),
        }).catch(({ message }) => failures.push({ name, message }));
      }
      return { failures, summary: textAt(temp, 'summary') };
    }

    async function runWorkflow(file, runner, check) {
      const board = await startSshd();
      const { steps } = parse(textAt(user.workspace, file)).jobs.measure;
      const outcome = await runJob(steps, runner, {
        'vars.BOARD': board.address,
        'vars.BOARD_HOST_KEY': board.hostKey.fingerprint,
        'vars.CHECK': check,
        'secrets.BOARD_KEY': board.key.private,
      }).finally(() => board.stop());
      const published = steps
        .slice(-2)
        .map((step) => textAt(runner.workspace, step.with.report_paths ?? step.with.path));
      return { ...outcome, published };
    }

    it("run a CI workflow's commands, which leave the reports that it publishes", async function () {
      needs(this, 'sshd');
      const { failures, published } = await runWorkflow('ci/board.yml', user, 'camera/camera.yaml');
      const [junit, html] = published;
      expect(failures).to.eql([]);
      expect(junit).to.match(/<testsuite [^>]*tests="2" failures="0"/);
      expect(html).to.include('PASS');
    });

    it('measure a fleet in a matrix, and pass only with every shard', async function () {
      needs(this, 'sshd');
      const { measure, verdict } = parse(textAt(user.workspace, 'ci/fleet.yml')).jobs;
      const check = JSON.stringify({ deploy: 'app', run: 'sh run.sh', expect: ['latency.mean < 50'] });
      const files = { 'app/run.sh': 'echo MOSS metric latency=10', 'speed.yaml': check };
      const board = await startSshd();
      const merger = newUser();
      // The other workflows show that this step works. Here all four jobs share one installation.
      const bin = scratch();
      symlinkSync(join(ROOT, 'dist/moss.js'), join(bin, 'moss'));
      const installed = ({ steps }) => steps.filter(({ name }) => name !== 'Install moss');
      const { shard: shards } = measure.strategy.matrix;
      async function runShard(shard) {
        const runner = newUser(files);
        const values = {
          'vars.BOARDS': ['a', 'b']
            .map((id) => `${id} ${board.address} ${board.hostKey.fingerprint}\r\n`)
            .join(''),
          'vars.CHECK': 'speed.yaml',
          'secrets.BOARD_KEY': board.key.private,
          'matrix.shard': shard,
          'strategy.job-total': shards.length,
        };
        expect((await runJob(installed(measure), runner, values, bin)).failures).to.eql([]);
        const artifact = join(runner.workspace, measure.steps.at(-1).with.path);
        cpSync(artifact, join(merger.workspace, `shards/shard-${shard}`), { recursive: true });
      }
      try {
        await Promise.all(shards.slice(1).map(runShard));
        const { failures } = await runJob(installed(verdict), merger, {}, bin);
        expect(failures[0]?.message).to.include('Shard 1/3 is missing');
        await runShard(shards[0]);
      } finally {
        await board.stop();
      }
      expect((await runJob(installed(verdict), merger, {}, bin)).failures).to.eql([]);
      expect(textAt(merger.workspace, 'junit.xml')).to.include('tests="2" failures="0" errors="0"');
    });

    it('fail a slower pull request that still meets its criteria, and summarise why', async function () {
      needs(this, 'sshd', 'git');
      const script = (ms) => ({ 'app/run.sh': `echo MOSS metric latency=${ms}\n` });
      const check = JSON.stringify({ deploy: 'app', run: 'sh run.sh', expect: ['latency.mean < 50'] });
      const runner = newUser({ ...script(10), 'speed.yaml': check }, { npm_config_offline: 'true' });
      const git = initRepository(runner.workspace);
      writeFiles(runner.workspace, script(13));
      git('commit', '--quiet', '-am', 'Slow down');
      const { failures, published, summary } = await runWorkflow('ci/regression.yml', runner, 'speed.yaml');
      expect(
        failures.map(({ name }) => name),
        failures[0]?.message,
      ).to.eql(['Measure both builds in turn']);
      expect(summary, failures[0]?.message).to.match(
        /^# FAIL[^]*latency.mean \| 10 ms \| 13 ms \| \\?\+30.*WORSE/,
      );
      expect(published[0]).to.equal(summary);
      expect(published[1]).to.include('WORSE');
    });
  });
});
