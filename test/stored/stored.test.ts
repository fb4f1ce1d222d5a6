// What each release left on a user's machine and board opens with today's moss. make.ts makes the sets.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { textAt } from '../support/chat.ts';
import { write } from '../support/goal.ts';
import { MOSS } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { openDesk } from './desk.ts';

const SETS = join(import.meta.dirname, 'fixtures');

for (const archive of readdirSync(SETS)) {
  describe(`what moss ${archive.replace('.tar.gz', '')} stored`, () => {
    let desk: Awaited<ReturnType<typeof openDesk>>;
    let ids: Record<string, string>;
    const lastRequest = () => JSON.stringify(desk.model.requests.at(-1));

    before(async function () {
      needs(this, 'bwrap', 'git');
      desk = await openDesk(MOSS);
      execFileSync('tar', ['-xpzf', join(SETS, archive), '--no-same-owner', '-C', desk.root]);
      ids = JSON.parse(textAt(desk.root, 'ids.json')!);
    });
    after(() => desk?.moss('device', 'stop', 'local'));

    it('lists each run with its verdict', async () => {
      const { runs } = await desk.json(0, 'runs');
      const of = (name) => runs.find(({ runId }) => runId === ids[name]);
      expect(of('passed')).to.include({ kind: 'check', verdict: 'pass', authority: 'user' });
      expect(of('failed')).to.include({ kind: 'check', verdict: 'fail', exitCode: 1 });
      expect(of('failed').criteria[0]).to.include({ device: 'local', observed: 14, result: 'fail' });
      expect(of('goal')).to.include({ kind: 'task', verdict: 'pass', attempts: 2, repairs: 1, turns: 4 });
      expect(of('workflow')).to.include({ kind: 'workflow', verdict: 'pass' });
      expect(of('interrupted')).to.include({ kind: 'task', status: 'interrupted', verdict: null });
      expect(of('review')).to.include({ kind: 'review', verdict: 'fail' });
    });

    it('verifies each run that has ended', async () => {
      const ended = ['passed', 'failed', 'goal', 'workflow', 'review'];
      await Promise.all(ended.map((name) => desk.ok('runs', 'verify', ids[name])));
    });

    it('shows, replays, exports and compares runs, with their evidence', async () => {
      const [shown, replayed, csv, html, compared, artifacts] = await Promise.all([
        desk.ok('runs', 'show', ids.failed),
        desk.ok('runs', 'replay', ids.goal),
        desk.ok('runs', 'export', ids.passed, '--format=csv'),
        desk.ok('runs', 'export', ids.failed, ids.goal, ids.workflow, '--format=html'),
        desk.ok('runs', 'compare', ids.passed, ids.failed),
        desk.ok('artifacts', ids.passed),
      ]);
      expect(shown).to.match(/latency.max < 11ms.*\b14\b/);
      expect(shown).to.match(/latency +10 +12 +12 +14 +14 +ms/);
      expect(html).to.include('<td>latency</td><td>10</td><td>12</td>');
      const { figures, commit } = await desk.json(0, 'runs', 'show', ids.failed);
      expect(figures[0]).to.include({ metric: 'latency', min: 10, mean: 12, max: 14 });
      expect(commit).to.equal(null);
      expect(replayed).to.include('Mended.');
      expect(csv).to.match(/latency.*,10\b.*latency.*,12\b.*latency.*,14\b/s);
      expect(html).to.include('latency.max &lt; 11ms').and.include('Write goal.txt.');
      expect(compared).to.match(/latency.*\b1[24]\b.*\b1[24]\b/);
      expect(artifacts).to.include('captured/shot.txt').and.include('samples.jsonl');
    });

    it("keeps a review's finding against its diff", async () => {
      expect(await desk.exits(1, 'review', 'check')).to.include('It reads a null pointer.');
    });

    it('reads settings, trust, devices and memory', async () => {
      const [profile, rules, devices, memories] = await Promise.all([
        desk.ok('config', 'get', 'profiles.lab.model'),
        desk.ok('permissions', 'list'),
        desk.json(0, 'device', 'list'),
        desk.ok('memory', 'list'),
        desk.ok('trust', '--status'),
      ]);
      expect(profile).to.include('lab-model');
      expect(rules).to.include('exec(shutdown *)').and.include('exec(make *)');
      expect(devices.devices[0]).to.deep.include({ id: 'rdk-01', kind: 'rdk', labels: { site: 'lab' } });
      expect(memories).to.include('The camera is /dev/video8').and.include('请用中文回答');
    });

    it('shows a conversation, rewinds it to its checkpoint, and goes on with it', async () => {
      const files = () => ({ story: desk.read('story.txt'), notes: desk.read('notes.txt') });
      expect(await desk.ok('sessions', 'show', ids.conversation)).to.match(/Begin a story.*added a chapter/s);
      await desk.ok('sessions', 'rewind', ids.conversation);
      expect(files()).to.deep.equal({ story: 'chapter one\n', notes: 'mine\n' });
      await desk.ok('sessions', 'rewind', ids.conversation, '--undo');
      expect(files()).to.deep.equal({ story: 'chapter one\nchapter two\n', notes: undefined });
      desk.model.script.push('It has two.');
      const { all } = await desk.moss('-p', '--resume', ids.conversation, 'How many chapters?');
      expect(all).to.include('It has two.');
      expect(lastRequest()).to.match(/I began the story.*I added a chapter.*How many chapters/);
    });

    it('resumes a goal that was killed, where it stopped', async () => {
      desk.model.script.push(write('late.txt', 'right\n'), 'Done.');
      const record = await desk.json(0, 'task', 'resume', ids.interrupted);
      expect(record).to.include({ runId: ids.interrupted, verdict: 'pass', repairs: 0 });
      expect(lastRequest()).to.include('half.txt');
      await desk.ok('runs', 'verify', ids.interrupted);
    });

    it("lists the board's jobs, with their output", async () => {
      const { jobs } = await desk.json(0, 'device', 'jobs', 'local');
      expect(jobs.find(({ id }) => id === ids.job)).to.include({ state: 'exited', exitCode: 0 });
      expect(await desk.ok('device', 'logs', 'local', ids.job)).to.equal('hello from a job\n');
    });

    it('collects a detached check from the board', async () => {
      const record = await desk.json(0, 'task', 'resume', ids.detached);
      expect(record).to.include({ runId: ids.detached, verdict: 'pass' });
      expect(record.criteria[0]).to.include({ observed: 14, result: 'pass' });
      await desk.ok('runs', 'verify', ids.detached);
    });

    it('rolls an app back to its release before', async () => {
      const version = ['device', 'exec', 'local', '--', 'cat .moss-agent/apps/service/current/version.txt'];
      expect(await desk.ok(...version)).to.equal('two\n');
      await desk.ok('device', 'rollback', 'local', 'service');
      expect(await desk.ok(...version)).to.equal('one\n');
    });

    it("uses a check's folder again, and loses nothing that was in it", async () => {
      const agent = join(desk.home, '.moss-agent');
      const builds = () =>
        readdirSync(agent, { recursive: true, encoding: 'utf8' })
          .filter((path) => path.endsWith('/builds.txt'))
          .map((path) => textAt(agent, path))
          .join('');
      const [earlier, folders] = [builds(), readdirSync(join(agent, 'checks'))];
      expect(await desk.json(0, 'check', 'camera.yaml', '--device=local')).to.include({ verdict: 'pass' });
      expect(builds()).to.equal(`${earlier}built\n`);
      expect(readdirSync(join(agent, 'checks'))).to.deep.equal(folders);
    });
  });
}
