import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Run } from '../../host/ledger/run.ts';
import { parseRule } from '../../host/policy/rule.ts';
import { runChild } from '../../host/goal/child/child.ts';
import { NEVER, textAt } from '../support/chat.ts';
import { shell, write } from '../support/goal.ts';
import { rejection } from '../support/in-process-model.ts';
import { crew, withScratchConfig } from '../support/lanes.ts';
import { call } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';
import { resumeGoal } from '../../host/goal/pursue.ts';

const busy = (count) => Array.from({ length: count }, (_, n) => call('read_file', { path: `${n}.txt` }));

describe('a child run', () => {
  withScratchConfig();

  it('reports without a verdict of its own, and is not run twice under one name', async () => {
    const { agent, open, requests } = crew({ Look: ['All is well.'] });
    const parent = { agent, run: open() };
    await runChild(parent, { name: 'a', task: 'Look.' }, NEVER);
    const { record, report } = await runChild(parent, { name: 'a', task: 'Look.' }, NEVER);
    expect(record).to.include({ status: 'unverified', parentId: parent.run.id });
    expect(report).to.equal('All is well.');
    expect(requests.Look).to.have.length(1);
    expect(parent.run.record.usage.inputTokens).to.equal(100);
  });

  it('is judged by its acceptance, whatever it says', async () => {
    const { agent, open } = crew({ Lie: [], Work: [write('b', '')] });
    const parent = { agent, run: open() };
    const child = (task, accept) =>
      runChild(parent, { name: task, task, acceptance: { accept }, budget: { maxRepairs: 0 } }, NEVER);
    const liar = await child('Lie', 'test -f a');
    expect(liar.record.verdict).to.equal('fail');
    expect((await child('Work', 'test -f b')).record.verdict).to.equal('pass');
    expect((await rejection(resumeGoal(agent, liar.record.runId, NEVER))).message).to.include('is a child');
  });

  it('stops at its budget, and goes on from its log with a larger one', async () => {
    const { agent, open, requests } = crew({ Run: busy(4) });
    const parent = { agent, run: open() };
    const child = (maxTurns) => runChild(parent, { name: 'a', task: 'Run.', budget: { maxTurns } }, NEVER);
    expect((await child(3)).record).to.include({
      status: 'incomplete',
      turns: 3,
      reason: 'The budget of 3 turns is spent.',
    });
    expect((await child(9)).record).to.include({ status: 'unverified', turns: 5 });
    expect(requests.Run).to.have.length(5);
  });

  it("stops at its parent's budget too", async () => {
    const { agent, open } = crew({ Run: busy(9) });
    const run = open();
    run.append({
      type: 'goal_set',
      criteria: [],
      devices: [],
      hasHoldout: false,
      budget: { maxRepairs: 0, maxCostUsd: 0.5 },
    });
    expect((await runChild({ agent, run }, { name: 'a', task: 'Run.' }, NEVER)).record).to.include({
      status: 'incomplete',
      turns: 2,
    });
  });

  it('adds each request to the parent once, also where a crash fell between the two logs', async () => {
    const { agent, open, workspace } = crew({ Look: busy(2) });
    const first = open();
    await runChild({ agent, run: first }, { name: 'a', task: 'Look.' }, NEVER);
    first.close();
    const log = join(first.dir, 'events.jsonl');
    writeFileSync(log, readFileSync(log, 'utf8').replace(/[^\n]*\n$/, ''));
    const run = Run.resume(workspace, first.id);
    expect(run.record.usage.inputTokens).to.equal(200);
    await runChild({ agent, run }, { name: 'a', task: 'Look.' }, NEVER);
    expect(run.record.usage).to.include({ inputTokens: 300, costUsd: 0.75 });
  });

  it("takes the parent's rules and seals into another folder, and cannot ask for more", async () => {
    const steps = [write('sealed', 'x'), write('private/key', 'x'), shell('touch made'), write('free', 'x')];
    const { agent: plain, open, workspace } = crew({ Write: steps }, {}, { deny: ['exec(touch *)'] });
    const rules = {
      ...plain.policy.rules,
      deny: [...plain.policy.rules.deny, parseRule(`edit_file(${workspace}/private)`)],
    };
    const policy = { ...plain.policy, rules, isSealed: (path) => path === join(workspace, 'sealed') };
    const folder = scratch();
    await runChild(
      { agent: plain, run: open(), policy },
      { name: 'a', task: 'Write.', folder, limits: { mode: 'full' } },
      NEVER,
    );
    expect(
      ['sealed', 'private/key', 'made', 'free'].filter((name) => textAt(folder, name) !== undefined),
    ).to.eql(['free']);
  });
});
