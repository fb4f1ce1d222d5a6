import { spawn } from 'node:child_process';
import {
  constants,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { EMPTY_BUILD, scanBuild } from '../../../host/device/deploy/build.ts';
import { deployRelease, rollBack } from '../../../host/device/deploy/release.ts';
import { converse } from '../../../host/device/deploy/upload.ts';
import { stopJob } from '../../../host/device/jobs/jobs.ts';
import { keepSecret } from '../../../shared/secrets.ts';
import { Services } from '../../../shared/service-wire.ts';
import { agentPid, localBoard, measure } from '../../support/board.ts';
import { isAlive, kill, processesWithHomeIn } from '../../support/processes.ts';
import { scratch } from '../../support/scratch.ts';
import { SERVE, shippedApp } from '../../support/services.ts';
import { failureOf } from '../../support/tree.ts';
import { waitFor } from '../../support/wait.ts';

const QUICK = { MOSS_SERVICE_PAUSE: '5ms', MOSS_SERVICE_SETTLE: '200ms' };

function canClone(file: string) {
  try {
    copyFileSync(file, join(scratch(), 'clone'), constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    return false;
  }
}

describe('a shipment', () => {
  const board = localBoard({ env: QUICK });
  const app = shippedApp(board);
  const built = { build: 'pwd > built-in; echo x >> "$MOSS_DATA_DIR/builds"' };
  const data = (name) => readFileSync(join(app.home, 'data', name), 'utf8');
  after(() => board.close());

  it('is built in its own tree, measured from its first line, and stays as the same process', async () => {
    const command = `echo "first $API_TOKEN"; test "$(cat built-in)" = "$PWD"; ${SERVE}`;
    const env = { API_TOKEN: 'sk-very-secret-0123456789' };
    keepSecret(env.API_TOKEN);
    const measurement = {
      before: 'echo x >> "$MOSS_DATA_DIR/befores"',
      ready: 'test -f "$MOSS_DATA_DIR/serving"',
    };
    const shipment = await app.measure('1', { ...built, command, env, measurement });
    expect(shipment.end).to.include({ kind: 'COMPLETED' });
    expect(shipment.text).to.include('first [secret]');
    expect(shipment.samples('level').map(({ value }) => value)).to.include(1);
    expect(shipment.samples('job_rss').at(-1).value).to.be.above(0);
    const pid = await app.runs('1');
    expect(await shipment.inquire()).to.nested.include({ stage: 'MEASURED', 'service.isOnProbation': true });

    const outcome = await shipment.confirm();
    expect(outcome.stage).to.equal('CONFIRMED');
    expect(outcome.service).to.include({ state: 'RUNNING', restarts: 0, run: 'run-1', startsAtBoot: false });
    expect(outcome.warnings.join()).to.match(/will not start at boot.*start\.sh/);
    expect((await shipment.confirm()).stage).to.equal('CONFIRMED');
    expect((await shipment.revert()).stage).to.equal('CONFIRMED');
    expect(await app.runs('1')).to.equal(pid);

    await waitFor('the log', async () => (await app.log()).includes('first [secret]'));
    const holders = readdirSync(board.folder, { recursive: true, encoding: 'utf8' })
      .map((name) => join(board.folder, name))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
      .filter((path) => existsSync(path) && readFileSync(path, 'latin1').includes(env.API_TOKEN));
    expect(holders.map((path) => statSync(path).mode & 0o777)).to.eql([0o600]);
  });

  it('goes back when its job is stopped in the middle of the interval, and the agent still answers', async () => {
    const shipment = await app.begin('stopped', { measurement: { durationMs: 60_000 } });
    await app.runs('stopped');
    await stopJob(board, shipment.id, { signal: AbortSignal.timeout(20_000) });
    expect((await shipment.inquire()).stage).to.equal('TAKEN_BACK');
    await app.runs('1');
  });

  it('leaves the old service untouched if its build fails, or its files are not those that passed', async () => {
    const pid = await app.runs('1');
    const shipment = await app.measure('2', { build: 'touch half; false' });
    expect(shipment.end.kind).to.equal('BUILD_FAILED');
    expect(await shipment.confirm()).to.include({ stage: 'TAKEN_BACK' });
    const other = await failureOf(app.begin('2', { target: { digest: 'f'.repeat(64) } }));
    expect(other.message).to.include('not the build that passed');
    expect(await app.runs('1')).to.equal(pid);
  });

  it('goes back when it crashes, when the host says so, and when no host says anything', async () => {
    const crashed = await app.measure('2', { command: 'echo last words >&2; exit 3' });
    expect(crashed.end).to.include({ kind: 'EXITED', exitCode: 3 });
    expect(crashed.text).to.include('last words');
    expect(await crashed.confirm()).to.nested.include({ stage: 'TAKEN_BACK', 'service.release.number': 1 });

    const unwanted = await app.measure('2');
    expect(await unwanted.revert()).to.nested.include({ stage: 'TAKEN_BACK', 'service.state': 'RUNNING' });

    const forgotten = await app.measure('2', { target: { probationMs: 1 } });
    await app.runs('1');
    expect((await forgotten.confirm()).reason).to.include('No host confirmed it');
    expect(await app.status()).to.include({ restarts: 0 });
  });

  it('cannot be confirmed once its service has died', async () => {
    const shipment = await app.measure('2');
    kill(await app.runs('2'));
    await app.runs('1');
    expect((await shipment.confirm()).reason).to.include('ended before it was confirmed');
  });

  it('goes back with no agent, when that is killed', async () => {
    const shipment = await app.measure('2');
    const tried = await app.runs('2');
    kill(await agentPid(board));
    await app.runs('1');
    expect(isAlive(tried)).to.equal(false);
    expect(await shipment.confirm()).to.include({ stage: 'TAKEN_BACK' });
  });

  it('is undone by the start script alone, when every process dies at once', async () => {
    const shipment = await app.measure('2');
    await app.runs('2');
    const all = processesWithHomeIn(board.home);
    for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const pid of all) kill(pid, signal);
    await waitFor('them to die', () => !all.some(isAlive));
    const befores = data('befores');
    spawn('sh', [join(app.home, 'service/start.sh')], {
      env: board.env,
      stdio: 'ignore',
      detached: true,
    }).unref();
    await app.runs('1');
    expect(data('befores')).to.equal(`${befores}x\n`);
    expect(await shipment.inquire()).to.include({ stage: 'TAKEN_BACK' });
  });

  it('is rolled back without a build, also after a deploy has taken its place', async () => {
    await app.ship('2', built);
    const builds = data('builds');
    const workspace = scratch();
    expect(await rollBack(board, 'cam', { workspace })).to.include({ ok: true, release: 1 });
    const service = await app.runs('1');

    const files = await scanBuild(scratch({ version: '3' }));
    const deployed = await deployRelease(board, files, { workspace, name: 'cam', start: 'true' });
    expect(deployed.warnings.join()).to.include('taken the place of a shipped service');
    expect(isAlive(service)).to.equal(false);
    expect(await rollBack(board, 'cam', { workspace })).to.include({ ok: true, release: 1 });
    await app.runs('1', service);

    expect(await deployRelease(board, files, { workspace, name: 'cam', start: 'false' })).to.include({
      ok: false,
    });
    expect(await app.status()).to.nested.include({ state: 'RUNNING', 'release.number': 1 });
    expect(data('builds')).to.equal(builds);
    expect(readdirSync(join(app.home, 'service/definitions'))).to.have.length(1);
    expect(existsSync(join(board.folder, 'kept')), "build products count as the user's files").to.equal(
      false,
    );
  });
});

describe('the releases of a shipped app', () => {
  const board = localBoard({ env: QUICK });
  const app = shippedApp(board);
  const workspace = scratch();
  const current = (name) => join(app.home, 'current', name);
  const files = { 'model.bin': 'm'.repeat(8 * 2 ** 20), conf: 'raw', 'lib/a': 'a' };
  const built = { files, build: 'echo made > product; echo cooked > conf' };
  after(() => board.close());

  it('bring back a start command that a trial had stopped, when the agent dies', async () => {
    const plain = await scanBuild(scratch({ version: '0' }));
    const start = { start: SERVE, health: 'true' };
    expect(await deployRelease(board, plain, { workspace, name: 'cam', ...start })).to.include({ ok: true });
    const first = await app.runs('0');
    const shipment = await app.measure('1');
    const tried = await app.runs('1');
    kill(await agentPid(board));
    await waitFor('the trial to end', () => !isAlive(tried));
    expect(await shipment.revert()).to.nested.include({ stage: 'TAKEN_BACK', 'service.state': 'RUNNING' });
    await app.runs('0', first);
  });

  it('say what was changed on the board, share a large file, and are rolled back to as they passed', async () => {
    await app.ship('1', built);
    const old = realpathSync(current(''));
    expect(await app.status()).to.include({ changes: '' });
    writeFileSync(current('version'), 'edited');
    writeFileSync(current('product'), 'patched');
    rmSync(current('lib'), { recursive: true });
    await waitFor('the change to show', async () =>
      /not as it passed.*version/.test((await app.status()).changes),
    );

    // The second adds no step.
    await app.ship('2', built);
    await app.ship('2', built);
    const blocksShared = statSync(current('model.bin')).nlink > 1 || canClone(current('model.bin'));
    expect(blocksShared).to.equal(true);
    writeFileSync(current('model.bin'), 'spoilt', { flag: 'r+' });

    const { ok, warnings } = await rollBack(board, 'cam', { workspace });
    expect(ok).to.equal(true);
    await app.runs('1');
    const textOf = (name) => readFileSync(join(old, name), 'utf8');
    expect(['conf', 'lib/a'].map(textOf)).to.eql(['cooked\n', 'a']);
    expect(textOf('model.bin') === files['model.bin']).to.equal(true);
    expect(readFileSync(join(board.folder, 'kept/cam/1/version'), 'utf8')).to.equal('edited');
    expect(warnings.join()).to.include('Changed on the board since: product.');
  });
});

describe('a shipped service', () => {
  const board = localBoard({ env: QUICK });
  const app = shippedApp(board, '相机');
  const restart = async () => {
    const request = { app: '相机', baseEnv: board.env };
    return (await converse(board, Services.Restart, request, EMPTY_BUILD, {})).outcome.released!;
  };
  after(() => board.close());

  before(async () => {
    const helper =
      'test ! -f "$MOSS_DATA_DIR/broken"; (env -i setsid sleep 600 > /dev/null 2>&1 & echo $! > "$MOSS_DATA_DIR/daemon"); while :; do test -f "$MOSS_DATA_DIR/mute" || echo MOSS metric level=7; sleep 0.05; done';
    const processes = [
      { name: 'main', command: SERVE },
      { name: 'helper', command: helper },
    ];
    const { outcome, samples } = await app.ship('1', { measurement: { processes } });
    expect(outcome.stage).to.equal('CONFIRMED');
    expect(samples('job_rss').map(({ series }) => series)).to.include.members(['main', 'helper']);
  });

  it('keeps a check with one of its commands from listening to it, unless that hears only its own pipes', async () => {
    await app.runs('1');
    const probes = [{ command: 'echo MOSS metric level=7; sleep 9' }];
    const endOf = async (command, rest) =>
      (
        await measure(
          board,
          command,
          { durationMs: 50, ...rest },
          { env: { MOSS_DATA_DIR: scratch() }, cwd: scratch({ version: '0' }) },
        )
      ).end;
    const refused = await endOf(SERVE, { probes });
    expect(refused).to.include({ kind: 'START_FAILED' });
    expect(refused.reason).to.include('The app 相机 is running with a command of this check');
    expect(await endOf(SERVE, {})).to.include({ kind: 'COMPLETED' });
    expect(await endOf(`true; ${SERVE}`, { probes })).to.include({ kind: 'COMPLETED' });
  });

  it("is no more listened to where it is a deploy's start command", async () => {
    const start = 'sleep 60 &';
    const files = await scanBuild(scratch({ version: '1' }));
    await deployRelease(board, files, { workspace: scratch(), name: 'plain', start, health: 'true' });
    const { end } = await measure(board, start, { probes: [{ command: 'true' }] });
    expect(end.reason).to.include('The app plain is running with a command of this check');
  });

  it('is named to a later check, and measured by one that attaches', async () => {
    const pid = await app.runs('1');
    const beside = await measure(board, 'echo MOSS metric level=0');
    expect(JSON.stringify(beside.events)).to.include('The service 相机 (release 1) is running');
    const attached = { attach: { app: '相机' }, awaits: ['WORKLOAD'], durationMs: 1500 };
    const { end, samples } = await measure(board, '', attached);
    expect(end).to.include({ kind: 'COMPLETED' });
    expect(new Set(samples('level').map(({ series, value }) => `${series} ${value}`))).to.have.keys(
      'main 1',
      'helper 7',
    );
    expect(await app.runs('1')).to.equal(pid);
  });

  it('tells for how long it has been silent, when it hangs', async () => {
    const pid = await app.runs('1');
    const silentMs = async () => (await app.status()).silentMs;
    process.kill(pid, 'SIGSTOP');
    writeFileSync(join(app.home, 'data/mute'), '');
    await waitFor('a silence', async () => (await silentMs()) > 500);
    process.kill(pid, 'SIGCONT');
    rmSync(join(app.home, 'data/mute'));
    await waitFor('a line', async () => (await silentMs()) < 400);
  });

  it('comes back whole after a crash, and after its supervisor is killed, with no orphan left', async () => {
    const daemon = () => Number(readFileSync(join(app.home, 'data/daemon'), 'utf8'));
    const nextDaemon = (last?: number) =>
      waitFor('the daemon', () => ((pid) => pid !== last && pid)(daemon()));
    const [first, orphan] = [await app.runs('1'), await nextDaemon()];
    kill(first);
    const second = await app.runs('1', first);
    expect(isAlive(orphan)).to.equal(false);
    expect(await app.status()).to.include({ state: 'RUNNING', restarts: 1 });
    const secondOrphan = await nextDaemon(orphan);
    kill(app.supervisor());
    await app.runs('1', second);
    await nextDaemon(secondOrphan);
    expect(isAlive(second)).to.equal(false);
    expect(await app.status()).to.include({ state: 'RUNNING', restarts: 2 });
  });

  it('fails after ending again and again, and stays stopped when told, until a restart', async () => {
    writeFileSync(join(app.home, 'data/broken'), '');
    expect((await restart()).failure).to.include('The process helper exited with status 1');
    const failed = await waitFor('it to fail', () =>
      app.status().then((now) => now.state === 'FAILED' && now),
    );
    expect(failed).to.include({ restarts: 8 });
    expect(failed.detail).to.include('7 times in a row');
    rmSync(join(app.home, 'data/broken'));
    expect((await restart()).failure).to.equal('');

    const pid = await app.runs('1');
    expect(await board.call(Services.Halt, { app: '相机' })).to.include({ state: 'STOPPED' });
    expect(isAlive(pid)).to.equal(false);
    expect((await app.log({ tail: 1 })).replace(/^\S+ /, '')).to.equal('[moss] Stopped release 1.\n');
  });
});
