import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { judged } from '../../host/ledger/outcome.ts';
import { Run } from '../../host/ledger/run.ts';
import { findRun, storedRuns } from '../../host/ledger/store.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { scratch } from '../support/scratch.ts';

const start = (workspace = scratch()) => Run.start(workspace, { kind: 'task', goal: '保持 30 FPS' });
const logOf = (run) => join(run.dir, 'events.jsonl');

describe('a run', () => {
  it('reads back as the record that it ended with', () => {
    const run = start();
    run.append({ type: 'attempt_judged', verdict: 'fail', criteria: [], reason: 'slow' });
    run.append({ type: 'phase', phase: 'repairing' });
    run.append({ type: 'attempt_judged', verdict: 'pass', criteria: [], reason: '' });
    const record = run.end(judged('pass', 'ok'));
    expect(record).to.include({ status: 'completed', attempts: 2, failures: 1, repairs: 1, exitCode: 0 });
    expect(findRun(run.workspace, 'latest').record).to.deep.equal(record);
  });

  it('is running while it is held, and interrupted once it is not', () => {
    const run = start();
    expect(findRun(run.workspace).record.status).to.equal('running');
    expect(() => Run.resume(run.workspace, run.id)).to.throw(/still open in process/);
    run.close();
    expect(findRun(run.workspace).record).to.include({ status: 'interrupted', exitCode: 130 });
  });

  it('leaves no date that a zip file cannot hold', () => {
    const run = start();
    run.close();
    for (const name of readdirSync(run.dir))
      expect(statSync(join(run.dir, name)).mtime.getFullYear(), name).to.be.at.least(1980);
  });

  it('loses only a torn last line', () => {
    const run = start();
    run.append({ type: 'notice', text: 'kept' });
    run.close();
    appendFileSync(logOf(run), '{"type":"notice","te');
    Run.resume(run.workspace, run.id).end(judged('fail', 'no'));
    const types = findRun(run.workspace).entries.map((entry) => entry.type);
    expect(types).to.deep.equal(['run_started', 'notice', 'run_resumed', 'run_ended']);
  });

  it('never keeps its verdict when any byte of its log is changed', () => {
    const run = start();
    run.end(judged('pass', 'ok'));
    const original = readFileSync(logOf(run));
    fc.assert(
      fc.property(fc.nat(original.length - 1), fc.integer({ min: 1, max: 255 }), (offset, flip) => {
        const changed = Buffer.from(original);
        changed[offset] ^= flip;
        writeFileSync(logOf(run), changed);
        return [...storedRuns(run.workspace)].every(({ record }) => record.verdict === null);
      }),
    );
  });

  it('does not let an older pass answer for a damaged latest run', () => {
    const older = start();
    older.end(judged('pass', 'ok'));
    const newer = start(older.workspace);
    newer.end(judged('fail', 'no'));
    writeFileSync(logOf(newer), readFileSync(logOf(newer), 'utf8').replace('"fail"', '"pass"'));
    expect(() => findRun(older.workspace, 'latest')).to.throw(/Line 2 .* is not as moss wrote it/);
  });

  it('writes its log again if another program changes or removes it', () => {
    const run = start();
    appendFileSync(logOf(run), '{"type":"run_ended","verdict":"pass"}\n');
    run.append({ type: 'notice', text: 'after the edit' });
    rmSync(join(run.workspace, '.moss'), { recursive: true });
    const record = run.end(judged('fail', 'no'));
    expect(record.gates.map(({ kind }) => kind)).to.deep.equal(['tampered', 'tampered']);
    expect(findRun(run.workspace).record).to.deep.equal(record);
  });

  it('stores no secret', () => {
    keepSecret('sk-ledger-0123456789');
    const run = start();
    run.append({ type: 'notice', text: 'key=sk-ledger-0123456789' });
    run.close();
    expect(readFileSync(logOf(run), 'utf8')).to.include('key=[secret]');
  });

  it('has an unknown cost if any part of it is unknown', () => {
    const run = start();
    run.append({ type: 'spent', usage: { inputTokens: 5, outputTokens: 1, cacheReadTokens: 0, costUsd: 1 } });
    run.append({
      type: 'spent',
      usage: { inputTokens: 2, outputTokens: 1, cacheReadTokens: 0, costUsd: null },
    });
    expect(run.end(judged('pass', '')).usage).to.include({ inputTokens: 7, costUsd: null });
  });
});
