import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { contendersIn, nearestOf } from '../../host/goal/best/nearest.ts';
import { shell, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { writeFiles } from '../support/scratch.ts';
import { ON_LOCAL, speed, speedUser } from '../support/speed.ts';

const rows = (observed, result = 'fail') => [{ device: 'b', criterion: 'fps >= 15', observed, result }];
const judged = (observed, rest = {}) => ({
  type: 'attempt_judged',
  criteria: rows(observed),
  reason: '',
  ...rest,
});
const bestOf = (...entries) => nearestOf(contendersIn(entries))?.attempt;

describe('the best attempt', () => {
  it('is the nearest, and the latest of those that are as near', () => {
    assert.equal(bestOf(judged(7), judged(9.3), judged(3.5)), 2);
    assert.equal(bestOf(judged(9.3), judged(9.2)), 2);
  });

  it('is not one that gave no figure, or died after a good one', () => {
    assert.equal(bestOf(judged(1), judged(null), judged(40)), 1);
  });

  it('may yet be one whose measurement broke, on the board or on the host', () => {
    const round = { type: 'round_started', round: 1, devices: ['b'] };
    const stored = { type: 'measurement_judged', round: 1 };
    const isUnjudged = (...entries) =>
      contendersIn([round, ...entries, judged(null, { verdict: 'inconclusive' })])[0].isUnjudged;
    assert.equal(isUnjudged({ ...stored, isLost: true }), true);
    assert.equal(isUnjudged(), true);
    assert.equal(isUnjudged(stored), false);
  });

  it('was never tampered with, vetoed or different in its results, nor has the files of one that was', () => {
    const differing = [
      { type: 'round_started', round: 2 },
      { type: 'measurement_judged', round: 2, same: { differing: 3 } },
    ];
    const veto = { type: 'change_reviewed', result: 'vetoed', reason: 'It skips frames.' };
    const vetoed = judged(20, { criteria: rows(20, 'pass'), reason: veto.reason, build: 'a' });
    assert.equal(bestOf(judged(7), { type: 'gate', kind: 'tampered' }, judged(14)), 1);
    assert.equal(bestOf(judged(7), ...differing, judged(14)), 1);
    assert.equal(bestOf(judged(7), veto, vetoed, judged(14, { build: 'a' })), 1);
  });
});

describe('a goal that fails', function () {
  this.timeout(90_000);
  const BAR = ['speed >= 15'];

  it('leaves its best attempt, gives any other, and tells the model at a resume', async () => {
    const worse = shell('echo 3.5 > app/speed; echo x > app/extra');
    const user = await speedUser([speed(9.3), 'Done.', worse, write('notes', 'x')], BAR);
    const { code, value } = await user.goal(...ON_LOCAL, '--max-repairs', '1');
    const files = () => ['app/speed', 'app/extra', 'notes'].map(user.read);
    assert.deepEqual([code, ...files()], [1, '9.3\n', undefined, undefined]);
    assert.match(value.reason, /put back the best, attempt 1 \(9\.3 against speed >= 15\)/);

    const restore = (...flags) => user.moss(['runs', 'restore', value.runId, ...flags]);
    await user.moss(['runs', 'prune', '--keep', '5']);
    assert.equal((await restore('--attempt', '2')).code, 0);
    assert.deepEqual(files(), ['3.5\n', 'x\n', 'x']);
    assert.match((await restore('--attempt', '3')).stderr, /no attempt 3.*has 2 attempts/);

    writeFiles(user.workspace, { notes: 'mine' });
    const spared = await restore('--attempt', '0');
    assert.deepEqual([spared.code, ...files()], [9, '7\n', undefined, 'mine']);
    await restore('--attempt', '0', '--force');
    assert.equal(user.read('notes'), undefined);
    await restore('--undo');
    assert.equal(user.read('notes'), 'mine');
    const after = await user.json(['runs', 'show']);
    assert.deepEqual([after.value.verdict, (await user.moss(['runs', 'verify'])).code], ['fail', 0]);

    user.model.script.push(speed(20));
    assert.equal((await user.json(['task', 'resume', '--max-repairs', '2'])).code, 0);
    assert.match(user.lastTold(), /The user put back the untouched files\. That changed .*app\/speed/);
  });

  it('puts back a build that git ignores', async () => {
    const user = await speedUser([speed(2)], BAR, { '.gitignore': 'app/\n' });
    const { value } = await user.goal(...ON_LOCAL, '--max-repairs', '0');
    assert.match(value.reason, /put back the best, the untouched files/);
    assert.equal(user.read('app/speed'), '7\n');
  });

  it('never undoes what the user saved meanwhile, even where the model then edited that file', async () => {
    const userSaves = async () => {
      await sleep(50);
      writeFiles(user.workspace, { mine: 'new', shared: 'user one' });
      await sleep(50);
      return call('read_file', { path: 'shared' });
    };
    const steps = [speed(2), userSaves, write('shared', 'user two'), call('task_blocked', { reason: 'No.' })];
    const user = await speedUser([speed(9), 'Done.', ...steps], BAR, { shared: 'one' });
    const { code, value } = await user.goal(...ON_LOCAL);
    assert.deepEqual(
      [code, ...['app/speed', 'mine', 'shared'].map(user.read)],
      [9, '9\n', 'new', 'user two'],
    );
    assert.match(value.reason, /Not put back: shared .*mine /);
  });
});
