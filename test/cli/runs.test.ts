import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { listRecords } from '../../host/ledger/listing.ts';
import { judged } from '../../host/ledger/outcome.ts';
import { Run } from '../../host/ledger/run.ts';
import { newUser } from '../support/moss.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

function ended(workspace, verdict, start = {}) {
  const run = Run.start(workspace, { kind: 'task', goal: `to ${verdict}`, model: 'm', ...start });
  run.append({
    type: 'spent',
    usage: { inputTokens: 10, outputTokens: 2, cacheReadTokens: 0, costUsd: null },
  });
  run.append({ type: 'attempt_judged', verdict, criteria: [], reason: 'So it was.' });
  run.end(judged(verdict, 'So it was.'));
  return run;
}

describe('moss runs, with no model', () => {
  const user = newUser();
  const ids = async (...args) => (await user.json(args)).value.runs.map(({ runId }) => runId);
  let passed, failed, chat;
  before(() => {
    passed = ended(user.workspace, 'pass');
    failed = ended(user.workspace, 'fail', { goal: '相机\x1b[2J\nslow' });
    chat = ended(user.workspace, 'inconclusive', { kind: 'chat', model: 'other' });
  });

  it('lists the newest first, by kind, status and number, as harmless text', async () => {
    expect(await ids('runs')).to.deep.equal([chat.id, failed.id, passed.id]);
    expect(await ids('runs', '--status', 'completed', '--since', '1h')).to.deep.equal([passed.id]);
    expect(await ids('task', 'list', '--limit', '1')).to.deep.equal([failed.id]);
    expect((await user.moss(['runs'])).stdout).to.match(/task +FAIL .* 相机 slow\n/);
  });

  it('shows, replays and lists the files of one, by the end of its id', async () => {
    const short = passed.id.slice(-6);
    expect((await user.moss(['runs', 'show', short])).stdout).to.include('PASS  So it was.');
    expect((await user.moss(['runs', 'replay', short])).stdout).to.include('Judged: PASS');
    expect((await user.moss(['task', 'timeline'])).stdout).to.match(/judged FAIL[^]*ended: verify_failed/);
    expect((await user.json(['artifacts', short])).value.artifacts[0].path).to.equal(
      join(passed.dir, 'events.jsonl'),
    );
    expect((await user.moss(['runs', 'show', 'nothing'])).code).to.equal(2);
  });

  it('adds up by model, and leaves an unknown cost unknown', async () => {
    const { groups } = (await user.json(['runs', 'summary', '--by', 'model'])).value;
    expect(groups[1]).to.include({ key: 'm', runs: 2, passed: 1, failed: 1 });
    expect(groups[1].usage).to.include({ inputTokens: 20, costUsd: null });
  });

  it('follows a run to its end, and exits 1 if that takes too long', async () => {
    const { workspace, moss, start } = newUser();
    const run = Run.start(workspace, { kind: 'task', goal: 'long' });
    expect((await moss(['runs', 'follow', '--timeout', '100ms'])).code).to.equal(1);
    const { output, done } = start(['runs', 'follow']);
    await waitFor('the start', () => output.stderr.includes('started task'));
    run.end(judged('fail', 'no'));
    expect((await done).code).to.equal(0);
  });

  it('prunes a run with its children, and spares conversations and open runs', async () => {
    const { workspace, moss } = newUser();
    const old = ended(workspace, 'pass');
    const child = ended(workspace, 'pass', { parentId: old.id });
    const open = Run.start(workspace, { kind: 'task', goal: 'open' });
    const all = [old, child, open, ended(workspace, 'pass', { kind: 'chat' }), ended(workspace, 'fail')];
    expect((await moss(['runs', 'prune'])).code).to.equal(2);
    await moss(['runs', 'prune', '--keep', '1']);
    expect(all.map(({ dir }) => existsSync(dir))).to.deep.equal([false, false, true, true, true]);
    open.close();
  });
});

describe('the index of runs', () => {
  it('never answers for a log that has changed', () => {
    const workspace = scratch();
    const [first, second] = Array.from({ length: 55 }, () => ended(workspace, 'fail'));
    expect(listRecords(workspace)).to.deep.equal(listRecords(workspace));
    expect(readFileSync(join(workspace, '.moss/runs/.index.json'), 'utf8')).to.include(first.id);
    Run.resume(workspace, first.id).end(judged('pass', 'now'));
    appendFileSync(join(second.dir, 'events.jsonl'), 'damage\n');
    const complaints: string[] = [];
    const records = listRecords(workspace, {}, ({ message }) => complaints.push(message));
    expect([records.length, records.at(-1)?.verdict, complaints.length]).to.deep.equal([54, 'pass', 1]);
    writeFileSync(join(workspace, '.moss/runs/.index.json'), '{');
    expect(listRecords(workspace)).to.deep.equal(records);
  });
});
