import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { scanBuild } from '../../../host/device/deploy/build.ts';
import { syncFolder } from '../../../host/device/deploy/folder.ts';
import { deployRelease, rollBack } from '../../../host/device/deploy/release.ts';
import { digestOf } from '../../../shared/manifest.ts';
import { Agent } from '../../../shared/wire.ts';
import { agentPid, collect, localBoard, startMeasuring } from '../../support/board.ts';
import { isAlive, kill } from '../../support/processes.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { failureOf, treeOf } from '../../support/tree.ts';
import { waitFor } from '../../support/wait.ts';

/** A workspace with an `app` folder, and a place outside it where its commands leave traces. */
function project(board, files = {}) {
  const [workspace, traces] = [scratch(), scratch()];
  const source = join(workspace, 'app');
  writeFiles(source, files);
  const trace = (name) =>
    fs.existsSync(join(traces, name)) ? fs.readFileSync(join(traces, name), 'utf8').trim() : '';
  return {
    source,
    traces,
    trace,
    /** Says which version runs, under which process id, and stays. */
    serve: `echo $(cat version) $$ > ${traces}/next && mv ${traces}/next ${traces}/serving && exec sleep 600`,
    serving: (version) =>
      waitFor(`version ${version} to run`, () => {
        const [running, pid] = trace('serving').split(' ');
        return running === version && isAlive(Number(pid)) && Number(pid);
      }),
    async deploy(version, options = {}, through = board) {
      writeFiles(source, { version });
      return deployRelease(through, await scanBuild(source), { workspace, ...options });
    },
    rollBack: (name = 'app') => rollBack(board, name, { workspace }),
  };
}

const versionAt = (path) => fs.readFileSync(join(path, 'version'), 'utf8');
const namesBeside = (path, folder) => fs.readdirSync(join(dirname(path), folder));

describe('releases', () => {
  const board = localBoard();
  after(() => board.close());

  it('show at one path, exactly as the host has them, and only changes travel', async () => {
    const app = project(board, { 'run.sh': '#!/bin/sh', '模型/权重.bin': randomBytes(500_000), old: 'x' });
    fs.mkdirSync(join(app.source, 'empty'));
    fs.symlinkSync('模型', join(app.source, 'models'));
    const first = await app.deploy('1');
    expect(first).to.include({ ok: true, release: 1, sentFiles: 4 });
    fs.rmSync(join(app.source, 'old'));
    for (const release of [2, 3, 4]) {
      fs.chmodSync(join(app.source, 'run.sh'), release === 4 ? 0o700 : 0o755);
      expect(await app.deploy(`${release}`)).to.include({ path: first.path, release, sentBytes: 1 });
      expect(treeOf(first.path)).to.eql(treeOf(app.source));
    }
  });

  it('cannot be poisoned by a workload that rewrites its own files', async () => {
    const app = project(board, { model: 'sound' });
    const vandal = { start: 'echo -n wrong 1<> model; echo x > extra' };
    const { path } = await app.deploy('1', vandal);
    expect(treeOf(path)).to.include({ model: '644 wrong' });
    await app.deploy('2');
    expect(treeOf(path)).to.eql({ model: '644 sound', version: '644 2' });
    expect(await app.deploy('3')).to.include({ sentBytes: 0 });
    expect(treeOf(path)).to.eql({ model: '644 sound', version: '644 3' });
    writeFiles(path, { model: 'wrong', version: '9' });
    await app.deploy('4');
    await app.rollBack();
    expect(treeOf(path)).to.eql({ model: '644 sound', version: '644 3' });
  });

  it('never take with them what an app wrote or a person edited, and say where that is', async () => {
    const app = project(board, { 'conf/app.yaml': 'gain: 1', model: 'weights' });
    const { path, name } = await app.deploy('1');
    writeFiles(path, { 'take1.db': 'take', 'conf/app.yaml': 'gain: 2', '__pycache__/a.pyc': '' });
    expect((await app.deploy('2', { keep: 1 })).warnings).to.eql([]);
    writeFiles(path, { 'bags/day2.mcap': 'bag' });
    const kept = join(board.folder, 'kept', name);
    const [note] = (await app.deploy('3')).warnings;
    expect(note)
      .to.include(`${kept}/1: conf, take1.db.`)
      .and.to.match(/kept holds \d+ B/);
    expect(treeOf(join(kept, '1'))).to.have.all.keys('take1.db', 'conf', 'conf/app.yaml');
    expect(treeOf(join(kept, '1'))).to.include({ 'take1.db': '644 take', 'conf/app.yaml': '644 gain: 2' });
    expect((await app.rollBack()).warnings.join()).to.include(`${kept}/2: bags.`);
    for (const version of '456') expect((await app.deploy(version, { keep: 1 })).warnings).to.eql([]);
    expect(fs.readdirSync(kept)).to.eql(['1', '2']);
  });

  it('tell what was deployed from what was written also in a tree whose name has no digest', async () => {
    const app = project(board, { model: 'weights' });
    const { path, name } = await app.deploy('1');
    const tree = fs.realpathSync(path);
    await app.deploy('2');
    writeFiles(tree, { 'take1.db': 'take' });
    fs.renameSync(tree, join(dirname(tree), '1-0badcafe'));
    await app.deploy('3');
    expect(treeOf(join(board.folder, 'kept', name, '1'))).to.eql({ 'take1.db': '644 take' });
  });

  it('wait for a measurement and say whose it is, as one waits for them', async () => {
    const [app, other] = [project(board), project(board)];
    const until = (name) => `until test -e ${app.traces}/${name}; do sleep 0.05; done`;
    const job = await startMeasuring(board, until('measured'), { awaits: [] }, {}, { holder: 'ada@lab' });
    const steps: string[] = [];
    const options = { health: until('healthy'), onProgress: ({ text }) => steps.push(text) };
    const deploys = Promise.all([app.deploy('1', options), other.deploy('1', options)]);
    await waitFor('both to wait', () => steps.length === 2);
    expect(steps).to.eql(['Waiting for ada@lab', 'Waiting for ada@lab']);
    writeFiles(app.traces, { measured: '' });
    await collect(board, job);
    await waitFor('both trials', () => steps.filter((text) => text?.startsWith('Checking')).length === 2);
    let holder = '';
    const next = startMeasuring(board, 'true', { awaits: [] }, {}, { onWaiting: (who) => (holder = who) });
    expect(await waitFor('the measurement to wait', () => holder)).to.match(/@.* \(deploy app-\w+\)$/);
    writeFiles(app.traces, { healthy: '' });
    expect((await deploys).map(({ ok }) => ok)).to.eql([true, true]);
    await collect(board, await next);
  });

  it('are rolled back one by one, past a repeated deploy, as far as they are kept', async () => {
    const app = project(board);
    const results = [];
    for (const version of '123444') results.push(await app.deploy(version, { keep: 3 }));
    const { path } = results[0];
    expect(results.map((result) => result.release)).to.eql([1, 2, 3, 4, 4, 4]);
    expect(['objects', 'manifests', 'trees'].map((name) => namesBeside(path, name).length)).to.eql([3, 3, 2]);
    for (const release of [3, 2]) {
      expect(await app.rollBack()).to.include({ ok: true, release, digest: results[release - 1].digest });
      expect(versionAt(path)).to.equal(`${release}`);
    }
    expect((await failureOf(app.rollBack())).message).to.include('no earlier release');
    expect(await app.deploy('5')).to.include({ release: 5 });
  });

  it("keep two workspaces' app folders apart, unless they are given one name", async () => {
    const [ada, bob] = [project(board), project(board)];
    const [hers, his] = [await ada.deploy('a1'), await bob.deploy('b1')];
    await Promise.all([ada.deploy('a2'), bob.deploy('b2')]);
    await ada.rollBack();
    expect([versionAt(hers.path), versionAt(his.path)]).to.eql(['a1', 'b2']);
    expect((await failureOf(project(board).rollBack())).message)
      .to.include('no app "app"')
      .and.include(his.name);
    await ada.deploy('a3', { name: '相机' });
    const { path } = await bob.deploy('b3', { name: '相机' });
    await bob.rollBack('相机');
    expect(versionAt(path)).to.equal('a3');
  });

  it('are not touched by a check of the same folder', async () => {
    const app = project(board);
    const { path } = await app.deploy('1');
    writeFiles(app.source, { version: '2' });
    await syncFolder(board, app.source, await scanBuild(app.source), { clean: true });
    expect(versionAt(path)).to.equal('1');
  });

  it('take turns when several are deployed at once', async () => {
    const results = await Promise.all(
      'abcd'.split('').map((version) => project(board).deploy(version, { name: 'one' })),
    );
    expect(results.map((result) => result.release)).to.have.members([1, 2, 3, 4]);
    expect((await scanBuild(results[0].path)).digest).to.equal(
      results.find(({ release }) => release === 4).digest,
    );
  });

  it('are never made from spoilt content: a deploy sends it again, and a rollback refuses', async () => {
    const app = project(board, { model: 'only here' });
    const { path } = await app.deploy('1st');
    for (const name of namesBeside(path, 'objects'))
      writeFiles(dirname(path), { [`objects/${name}`]: 'rot' });
    writeFiles(path, { model: 'rot' });
    expect(await app.deploy('2nd')).to.include({ sentFiles: 2 });
    expect(treeOf(path)).to.eql(treeOf(app.source));
    await app.deploy('3');
    await app.rollBack();
    expect((await failureOf(app.rollBack())).message).to.include('release 1 is damaged: version');
    expect(versionAt(path)).to.equal('2nd');
  });

  it('are refused before anything is sent if the disk has no room', async () => {
    const build = await scanBuild(scratch({ huge: 'x' }));
    const entries = [{ ...build.entries[0], size: 2 ** 50 }];
    const error = await failureOf(
      deployRelease(board, { ...build, entries, digest: digestOf(entries) }, { workspace: '/' }),
    );
    expect(error.message).to.match(/^The board needs .* free at/);
    expect(error.next).to.include('--agent-dir');
  });

  describe('with a start or health command', () => {
    // Each case spends its time waiting, so they all begin together.
    const cases = {
      async 'replace the running program, and a rollback brings the old one back'() {
        const app = project(board);
        const options = { start: app.serve, health: `test -s ${app.traces}/serving` };
        expect((await app.deploy('1', options)).jobId).to.be.a('string');
        const first = await app.serving('1');
        await app.deploy('2', options);
        const second = await app.serving('2');
        expect(isAlive(first)).to.equal(false);
        expect(await app.rollBack()).to.include({ ok: true, release: 1 });
        await app.serving('1');
        expect(isAlive(second)).to.equal(false);
      },

      async 'go back by themselves when health fails, and the old program runs again'() {
        const app = project(board);
        const { path, digest } = await app.deploy('1', { start: app.serve, health: 'true' });
        const health = `until grep -q ^2 ${app.traces}/serving; do sleep 0.05; done; echo no camera; exit 3`;
        const result = await app.deploy('2', { start: app.serve, health, healthTimeoutMs: 1500 });
        expect(result).to.deep.include({ ok: false, release: 2, current: { release: 1, digest } });
        expect(result.failure).to.include('health command did not pass within 1.5s');
        expect(versionAt(path)).to.equal('1');
        await app.serving('1');
      },

      async 'go back when the start command fails, whatever health says, and show its output'() {
        const app = project(board);
        const { path } = await app.deploy('1');
        for (const health of [undefined, 'sleep 5']) {
          const result = await app.deploy('2', { start: 'echo no such module >&2; exit 7', health });
          expect(result).to.include({
            failure: 'its start command exited with status 7.',
            output: 'no such module\n',
          });
          expect(versionAt(path)).to.equal('1');
        }
      },

      async 'go back when the start command fails while the agent stands still'() {
        const own = localBoard();
        try {
          const pid = await agentPid(own);
          const start = `kill -STOP ${pid}; (sleep 3.2; kill -CONT ${pid}) & exit 7`;
          expect(await project(own).deploy('1', { start })).to.include({
            failure: 'its start command exited with status 7.',
          });
        } finally {
          await own.close();
        }
      },

      async 'retry health until it passes'() {
        const app = project(board);
        const health = `echo >> ${app.traces}/tries; test $(wc -l < ${app.traces}/tries) -ge 3 && test -f version`;
        expect(await app.deploy('1', { health })).to.include({ ok: true, jobId: null });
      },

      async 'give up on a health command that hangs, and leave no first release behind'() {
        const app = project(board);
        const result = await app.deploy('1', { health: 'sleep 600', healthTimeoutMs: 100 });
        expect(result).to.include({ ok: false, current: null });
        expect(result.failure).to.include('did not end in time');
        expect(fs.existsSync(result.path)).to.equal(false);
      },

      async 'stop what an earlier start command put in the background'() {
        const app = project(board);
        const start = `nohup sh -c '${app.serve}' > /dev/null 2>&1 &`;
        await app.deploy('1', { start });
        const first = await app.serving('1');
        await app.deploy('2', { start });
        await app.serving('2');
        expect(isAlive(first)).to.equal(false);
      },

      async 'leave the files of a program that still runs from an old release'() {
        const app = project(board, { model: 'weights' });
        const tree = fs.realpathSync((await app.deploy('1', { start: app.serve, health: 'true' })).path);
        await app.serving('1');
        for (const version of '234')
          expect((await app.deploy(version)).warnings[0]).to.include('Nothing was restarted');
        expect(treeOf(tree)).to.eql({ model: '644 weights', version: '644 1' });
      },

      async 'go back even if the host has gone'() {
        const app = project(board);
        const { path } = await app.deploy('1');
        const leaving = localBoard({ home: board.home });
        const start = `until test -e ${app.traces}/gone; do sleep 0.05; done; exit 1`;
        const trial = { start, health: 'false', healthTimeoutMs: 60_000 };
        const deploying = failureOf(app.deploy('2', trial, leaving));
        await waitFor('the switch', () => versionAt(path) === '2');
        await leaving.close();
        expect(await deploying).to.include({ exitCode: 10 });
        writeFiles(app.traces, { gone: '' });
        await waitFor('the way back', () => versionAt(path) === '1');
      },

      async 'go back at the next start of an agent that died during the trial'() {
        const own = localBoard();
        try {
          const app = project(own);
          const { path } = await app.deploy('1');
          const { agent } = await own.call(Agent.Identify, {});
          const deploying = failureOf(app.deploy('2', { health: 'false', healthTimeoutMs: 60_000 }));
          await waitFor('the switch', () => versionAt(path) === '2');
          kill(agent.pid);
          await deploying;
          await waitFor('a new agent', () => own.call(Agent.Ping, {}).catch(() => undefined));
          await waitFor('the way back', () => versionAt(path) === '1');
        } finally {
          await own.close();
        }
      },
    };

    const running = {};
    before(() => {
      for (const [title, run] of Object.entries(cases)) (running[title] = run()).catch(() => {});
    });
    after(() => Promise.allSettled(Object.values(running)));
    for (const title of Object.keys(cases)) it(title, () => running[title]);
  });
});
