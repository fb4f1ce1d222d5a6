import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Run } from '../../host/ledger/run.ts';
import { newUser } from '../support/moss.ts';

const workload = (ms) => `printf png > shot.png; echo '<b>bold</b>'; echo MOSS metric latency=${ms}`;

describe('runs export and runs compare', () => {
  const user = newUser();
  let quick, slow, chat;

  async function check(ms) {
    const flags = [
      '--run',
      workload(ms),
      '--expect',
      'latency < 40',
      '--capture',
      '*.png',
      '--device',
      'local',
    ];
    return (await user.json(['check', ...flags])).value.runId;
  }

  before(async () => {
    quick = await check(10);
    slow = await check(50);
    const run = Run.start(user.workspace, { kind: 'chat', goal: '你好' });
    run.append({ type: 'user_message', from: 'user', text: 'What is in a.txt?' });
    run.append({ type: 'tool_started', callId: '1', name: 'read_file', input: {}, actions: ['a.txt'] });
    run.append({ type: 'tool_finished', callId: '1', name: 'read_file', text: 'apples', isError: false });
    chat = run.end({ status: 'completed', verdict: null, exitCode: 0, reason: '' }).runId;
  });

  after(() => user.moss(['device', 'stop', 'local']));

  it('writes a page with the captured image and the log, in the format that the name implies', async () => {
    expect((await user.moss(['runs', 'export', slow, '-o', 'out/报告.HTML'])).code).to.equal(0);
    expect(readdirSync(join(user.workspace, 'out'))).to.eql(['报告.HTML']);
    expect(readFileSync(join(user.workspace, 'out/报告.HTML'), 'utf8'))
      .to.contain('latency was 50 ms')
      .and.contain('data:image/png;base64,cG5n')
      .and.contain('&lt;b&gt;bold');
  });

  it('exports the latest run, a chat too, or all that match', async () => {
    const [latest, all, checks] = await Promise.all([
      user.moss(['runs', 'export']),
      user.json(['runs', 'export', '--all']),
      user.moss(['runs', 'export', '--kind', 'check', '--since', '1h', '--format', 'csv']),
    ]);
    expect(latest.stdout)
      .to.contain('# COMPLETED: 你好')
      .and.contain('read_file a.txt')
      .and.contain('apples');
    expect(all.value.runs.map(({ runId, events }) => [runId, events[0].type])).to.eql(
      [chat, slow, quick].map((id) => [id, 'run_started']),
    );
    expect(checks.stdout.match(/workload,latency,,\d+/g)).to.eql([
      'workload,latency,,50',
      'workload,latency,,10',
    ]);
  });

  it('exits 1 for a regression past the threshold, and only then', async () => {
    const compare = (...args) => user.moss(['runs', 'compare', ...args]);
    const [plain, worse, better] = await Promise.all([
      compare(quick, slow),
      compare(quick, slow, '--threshold', '5%'),
      compare(slow, quick, '--threshold', '5'),
    ]);
    expect([plain.code, worse.code, better.code]).to.eql([0, 1, 0]);
    expect(worse.stdout)
      .to.match(/latency\.mean +10 ms +50 ms +\+400\.0% +REGRESSED/)
      .and.contain('Command differs');
  });

  it('says what is wrong with a request that cannot be met', async () => {
    const results = await Promise.all([
      user.moss(['runs', 'compare', quick, chat]),
      user.moss(['runs', 'export', '--kind', 'loop']),
      user.moss(['runs', 'export', '-o', '.moss']),
    ]);
    expect(results.map(({ code }) => code)).to.eql([2, 2, 2]);
    expect(results.map(({ stderr }) => stderr).join()).to.match(
      /no measurement.*No run matches.*Cannot write/s,
    );
  });

  it('makes no report of evidence that was changed', async () => {
    appendFileSync(join(user.workspace, '.moss/runs', quick, 'measurements/1-local/samples.jsonl'), '\n');
    const { code, stderr } = await user.moss(['runs', 'export', quick, '-o', 'changed.html']);
    expect([code, existsSync(join(user.workspace, 'changed.html'))]).to.eql([9, false]);
    expect(stderr).to.contain('samples.jsonl was changed');
  });
});
