import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { loadSettings } from '../../host/config/settings.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { pursueGoal, resumeGoal } from '../../host/goal/pursue.ts';
import { instantModel, NEVER, textAt } from '../support/chat.ts';
import { goalUser, shell, write } from '../support/goal.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const FILES = { 'check.sh': '#!/bin/sh\ngrep -q right answer\n' };
const SLOW_CALL = shell('echo ran >> calls; sleep 100');

async function stoppedInCall(signal, after = []) {
  const user = await goalUser([SLOW_CALL, ...after], FILES);
  const { child, done } = user.start(['goal', 'x', '--accept', './check.sh', '--max-repairs', '0']);
  await waitFor('the call', () => user.read('calls'));
  if (signal === 'SIGINT') {
    const second = await user.moss(['task', 'resume']);
    expect([second.code, /still open in process/.test(second.stderr)]).to.deep.equal([2, true]);
  }
  child.kill(signal);
  return { user, ...(await done) };
}

describe('a goal that was stopped', () => {
  it('is paused by Ctrl+C, and goes on at no cost in repairs', async () => {
    const { user, code, stderr } = await stoppedInCall('SIGINT', [write('answer', 'right')]);
    expect([code, /moss task resume/.test(stderr)]).to.deep.equal([130, true]);
    expect((await user.json(['goal', '--resume'])).value).to.include({ verdict: 'pass', repairs: 0 });
  });

  it('shows as interrupted after kill -9, and the cut call is reported, not run again', async () => {
    const { user } = await stoppedInCall('SIGKILL');
    expect((await user.json(['task', 'status'])).value.status).to.equal('interrupted');
    expect((await user.json(['task', 'resume'])).code).to.equal(1);
    expect([user.read('calls'), user.results().length]).to.deep.equal(['ran\n', 1]);
  });

  it('leaves a sealed file that changed in the pause alone, until it is resealed', async () => {
    const { user } = await stoppedInCall('SIGKILL');
    writeFiles(user.workspace, { 'check.sh': '#!/bin/sh\ntest -e calls\n' });
    const refused = await user.json(['task', 'resume']);
    expect([refused.code, user.read('check.sh')]).to.deep.equal([9, '#!/bin/sh\ntest -e calls\n']);
    expect(refused.value.next).to.include('--reseal');
    const { value } = await user.json(['task', 'resume', '--reseal']);
    expect([value.verdict, value.gates[0].kind, user.model.requests.length]).to.deep.equal([
      'pass',
      'resealed',
      1,
    ]);
  });
});

// A kill leaves the disk as it was after some event, with perhaps a part of the next line. So the disk is
// copied at each event of one run, and each copy is put back and resumed.
describe('a kill at any point', function () {
  this.timeout(240_000);
  const terms = (id) => join(process.env.MOSS_CONFIG_DIR, 'goals', id);

  /** It answers from the conversation alone, as a model does. */
  function agentFor(workspace, answer) {
    const reply = ({ messages }) => {
      const wasTold = messages.some(({ text }) => text.includes('did not pass'));
      const last = messages.at(-1);
      if (last.role === 'tool' && !last.isError) return 'Done.';
      return write('answer', wasTold ? answer : 'wrong');
    };
    const model = instantModel(Array.from({ length: 20 }, () => reply));
    return createAgent(loadSettings(workspace), { model });
  }

  for (const [answer, verdict] of [
    ['right', 'pass'],
    ['wrong again', 'fail'],
  ]) {
    it(`resumes to ${verdict}, with no finished turn repeated`, async () => {
      const workspace = scratch(FILES);
      const disks: string[] = [];
      const listener = (event, id) => {
        if (!('at' in event)) return;
        const disk = scratch();
        cpSync(workspace, join(disk, 'workspace'), { recursive: true });
        cpSync(terms(id), join(disk, 'terms'), { recursive: true });
        disks.push(disk);
      };
      const goal = { intent: 'x', accept: './check.sh', budget: { maxRepairs: 1 } };
      const whole = await pursueGoal(agentFor(workspace, answer), goal, { ...NEVER, listener });
      expect([whole.verdict, whole.turns, disks.length >= 25]).to.deep.equal([verdict, 4, true]);

      const torn = fc.sample(fc.nat(30), disks.length);
      const runDir = join(workspace, '.moss/runs', whole.runId);
      for (const [index, disk] of disks.entries()) {
        rmSync(workspace, { recursive: true });
        cpSync(join(disk, 'workspace'), workspace, { recursive: true });
        cpSync(join(disk, 'terms'), terms(whole.runId), { recursive: true });
        writeFileSync(join(runDir, 'owner.1'), 'dead');
        const log = readFileSync(join(runDir, 'events.jsonl'), 'utf8');
        writeFileSync(join(runDir, 'events.jsonl'), log + log.slice(0, torn[index]));

        const record = await resumeGoal(agentFor(workspace, answer), whole.runId, NEVER);
        const point = `after event ${index + 1}: ${record.reason}`;
        expect([record.verdict, textAt(workspace, 'answer'), record.repairs], point).to.deep.equal([
          verdict,
          answer,
          1,
        ]);
        // A call that was cut is made again by the model, in one more turn.
        expect(record.turns, point).to.be.at.most(5);
      }
    });
  }
});
