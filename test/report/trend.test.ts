import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'chai';
import { compareRuns, readTrend } from '../../host/sdk/runs.ts';
import { levelsOf } from '../../host/report/trend/steps.ts';
import { commitOf } from '../../host/workspace/commit.ts';
import { textAt } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { MOSS, newUser } from '../support/moss.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

describe('steps in a trend', () => {
  let state = 1;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const noisy = (length, level) => Array.from({ length }, () => level * (1 + 0.03 * normal()));
  const placesIn = (values) => levelsOf(values).steps.map(({ at }) => at);
  const shareOf = (trial) => Array.from({ length: 300 }, trial).filter(Boolean).length / 300;

  it('are seldom found in 3% of noise, also where a few runs are far off', () => {
    for (const length of [6, 20, 100]) {
      expect(
        shareOf(() => placesIn(noisy(length, 30)).length > 0),
        `${length} runs`,
      ).to.be.below(0.02);
    }
    const spiked = () =>
      noisy(30, 30).map((value) => (uniform() < 0.05 ? value * (0.3 + 0.5 * uniform()) : value));
    expect(shareOf(() => placesIn(spiked()).length > 0)).to.be.below(0.03);
  });

  it('are found, to within a run, for a change of 10% in that noise', () => {
    const isFound = (places) => places.length === 1 && Math.abs(places[0] - 12) <= 1;
    expect(shareOf(() => isFound(placesIn([...noisy(12, 30), ...noisy(12, 27)])))).to.be.above(0.85);
  });

  it('are found on the way down and back up, and beside an odd run', () => {
    expect(placesIn([30, 30.2, 9, 29.9, 30.1, 20, 20.1, 19.8, 30, 30.1, 29.8])).to.eql([5, 8]);
    expect(levelsOf([10, 10, 20, 20]).steps).to.eql([{ at: 2, from: 10, to: 20 }]);
  });

  it('are not a drift, a trifle, or the latest run alone', () => {
    expect(placesIn(Array.from({ length: 30 }, (_, index) => 30 + index))).to.eql([]);
    expect(placesIn([30, 30, 30, 30.1, 30.1, 30.1])).to.eql([]);
    expect(placesIn([0, 0, 0, 0, 0, 0])).to.eql([]);
    expect(levelsOf([30, 30.2, 29.9, 30.1, 20])).to.eql({ steps: [], isLastOdd: true });
  });
});

describe("a run's commit", () => {
  it('is dirty for a changed file, or for an untracked one that is used', () => {
    const folder = scratch({ 'app/a.py': '1' });
    expect(commitOf(folder)).to.equal(undefined);
    const sha = initRepository(folder)('rev-parse', 'HEAD');
    writeFiles(folder, { 'report.html': '', 'app/.moss/x': '' });
    expect(commitOf(folder, ['app'])).to.eql({ sha, dirty: false });
    writeFiles(folder, { 'app/new.py': '' });
    expect([commitOf(folder, ['app'])?.dirty, commitOf(folder, [])?.dirty]).to.eql([true, false]);
    writeFiles(folder, { 'app/a.py': '22' });
    expect(commitOf(folder, [])?.dirty).to.equal(true);
  });

  it("is read without running the repository's filters or writing its index", () => {
    const folder = scratch({ 'a.txt': '1', '.gitattributes': '*.txt filter=mark\n' });
    const git = initRepository(folder);
    git('config', 'filter.mark.clean', 'touch ran; cat');
    git('config', 'filter.mark.required', 'true');
    writeFiles(folder, { 'a.txt': '2' });
    const stamp = () => statSync(join(folder, '.git/index')).ctimeMs;
    const before = stamp();
    expect(commitOf(folder)?.dirty).to.equal(true);
    expect([existsSync(join(folder, 'ran')), stamp()]).to.eql([false, before]);
  });
});

describe('runs trend, and runs compare by default', () => {
  const NAME = '相机 <b>';
  const script = (ms) => ({ 'app/run.sh': `echo MOSS metric latency=${ms} score=7\n` });
  const user = newUser({
    ...script(10),
    'camera.yaml': JSON.stringify({ name: NAME, deploy: 'app', run: 'sh run.sh', expect: ['latency < 15'] }),
  });
  const { workspace } = user;
  const runs: any[] = [];
  const check = async (...args) => runs.push((await user.json(['check', ...args, '--device=local'])).value);
  let shas;

  before(async () => {
    const git = initRepository(workspace);
    for (const ms of [10, 10, 20, 20]) {
      writeFiles(workspace, script(ms));
      git('commit', '--quiet', '--allow-empty', '-am', `Take ${ms} ms`);
      await check('camera.yaml');
    }
    shas = git('log', '--format=%H', '-4', '--reverse').split('\n');
    await check('--run', 'sleep 2; echo MOSS metric other=1', '--expect', 'job_rss < 9999');
  });
  after(() => user.moss(['device', 'stop', 'local']));

  it("has each run's commit and figures to go by", async () => {
    expect(runs.slice(0, 4).map(({ commit }) => commit)).to.eql(shas.map((sha) => ({ sha, dirty: false })));
    expect(runs[3].figures.find(({ metric }) => metric === 'score')).to.include({ device: 'local', p99: 7 });
    const { stdout } = await user.moss(['runs', 'show', runs[3].runId]);
    expect(stdout)
      .to.match(/score +7 +7 +7 +7 +7/)
      .and.contain(shas[3].slice(0, 10));
    expect(runs[4].figures.map(({ metric }) => metric)).to.include.members(['other', 'process_rss']);
  });

  it('marks the step, with its commits, in the terminal and on a page', async () => {
    const { stdout } = await user.moss(['runs', 'trend', 'camera.yaml', '--html', 'trend.html']);
    expect(stdout)
      .to.contain(`Stepped from 10 ms to 20 ms (+100.0%, worse) at run ${runs[2].runId}.`)
      .and.contain(`${shas[1].slice(0, 10)} to ${shas[2].slice(0, 10)}. What differs there: deployed files.`);
    expect(textAt(workspace, 'trend.html'))
      .to.contain('class="jump worse"')
      .and.contain('相机 &lt;b&gt;')
      .and.not.contain('<b>');
  });

  it('gives a program the same, for any metric', async () => {
    const trend = await readTrend(NAME, { workspace, metric: 'score.p90', limit: 3 });
    expect(trend.lines[0]).to.deep.include({ metric: 'score.p90', better: null, steps: [] });
    expect(trend.lines[0].points.map(({ value }) => value)).to.eql([7, 7, 7]);
    expect((await user.json(['runs', 'trend', NAME, 'score.p90', '--limit=3'])).value).to.eql(trend);
  });

  it('gives an MCP client the same', async () => {
    const client = new Client({ name: 'test', version: '1' });
    const args = [MOSS, 'mcp', 'serve', '--workspace', workspace];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: user.env as any }));
    const use = async (name, input) =>
      ((await client.callTool({ name, arguments: input })) as any).content[0].text;
    try {
      expect(await use('run_trend', { name: NAME })).to.contain('Stepped from 10 ms to 20 ms');
      const { boards } = JSON.parse(await use('run_compare', { a: runs[0].runId }));
      expect(boards[0].changes[0]).to.include({ metric: 'latency.mean', a: 10, b: 20 });
    } finally {
      await client.close();
    }
  });

  it('names what there is, for an unknown check or metric', async () => {
    const results = await Promise.all([
      user.moss(['runs', 'trend', 'lidar']),
      user.moss(['runs', 'trend', NAME, 'latncy']),
    ]);
    expect(results.map(({ code }) => code)).to.eql([2, 2]);
    expect(results[0].stderr).to.contain(NAME);
    expect(results[1].stderr).to.contain('Did you mean "latency"?');
  });

  it("compares with the same check's runs, and never with another's", async () => {
    const ids = runs.map(({ runId }) => runId);
    expect(await compareRuns({ workspace, a: ids[0], threshold: 5 })).to.include({
      b: ids[3],
      regressed: true,
    });
    expect(await compareRuns({ workspace, b: ids[2] })).to.include({ a: ids[1] });
    const { code, stderr } = await user.moss(['runs', 'compare']);
    expect([code, stderr.includes(`no measured run before ${ids[4]}`)], stderr).to.eql([2, true]);
  });
});
