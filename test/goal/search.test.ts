import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decide } from '../../host/goal/best/decision.ts';
import { LOG_FILE } from '../../host/ledger/log.ts';
import { shell } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { ON_LOCAL, speed, speedUser } from '../support/speed.ts';

const PASS = { verdict: 'pass', reason: '' } as const;
const row = { metric: 'fps.mean', change: 0.2, low: 0.1, high: 0.3 };
const compared = (result, rest = {}): any => ({ rows: [row], result, candidate: [PASS, PASS], ...rest });

describe('whether an attempt is kept', () => {
  it('takes a pass in every run, and a gain beyond the noise', () => {
    const isGain = (found, comparison) => decide(found, comparison, 0).isGain;
    assert.equal(isGain(PASS, compared('better')), true);
    for (const result of ['worse', 'same', 'unsure']) assert.equal(isGain(PASS, compared(result)), false);
    assert.equal(isGain({ verdict: 'fail', reason: '' }, compared('better')), false);
    assert.equal(isGain(PASS, compared('better', { candidate: [PASS, { verdict: 'fail' }] })), false);
    assert.equal(isGain(PASS, compared('better', { problem: 'The files changed.' })), false);
  });
});

describe('a goal with a figure to improve', function () {
  this.timeout(240_000);
  const BAR = ['quality >= 80'];
  const FASTER = [...ON_LOCAL, '--maximize', 'speed'];
  const logged = (user, type) => user.entries().filter((entry) => entry.type === type);

  it('keeps gains, puts the rest back, confirms the best, and plots it all', async () => {
    const cheat = shell('echo 99 > app/speed; echo 10 > app/quality');
    const steps = [speed(14), 'Done.', speed(10), 'Done.', cheat, 'Done.', speed(50), 'Done.'];
    const user = await speedUser(steps, BAR);
    const veto = {
      summary: 'No.',
      findings: [{ severity: 'critical', file: 'app/speed', message: 'It is made up.' }],
    };
    const clear = call('submit_review', { summary: 'Fine.', findings: [] });
    user.model.review.script.push(clear, clear, call('submit_review', veto));
    const flags = [...FASTER, '--max-attempts', '4', '--holdout', 'grep -qx 14 app/speed'];
    const { code, stdout, all } = await user.moss(['goal', 'Faster.', ...flags]);
    assert.deepEqual([code, user.read('app/speed'), user.read('app/quality')], [0, '14\n', '90\n'], all);
    assert.match(
      stdout,
      /0 +█\S* +7 +untouched\n1 .* 14 +\+100% +kept\n2 .*put back: worse\n3 .*did not pass\n4 .*was vetoed/,
    );
    assert.match(
      stdout,
      /Fresh runs confirm attempt 1: speed\.mean \+100% .* The holdout exited 0.*4 attempts, /s,
    );
    assert.match(
      user.sent(),
      /make speed\.mean as high as you can.*moss put back attempt 1.*Attempt 2 is not kept/,
    );
    assert.equal(logged(user, 'attempt_judged').filter(({ reason }) => /holdout/.test(reason)).length, 1);
    const page = await user.moss(['runs', 'export', '--format', 'html']);
    assert.equal(page.stdout.match(/<circle class="refused"/g).length, 3);
  });

  it('undoes a gain that fresh runs do not show, when a budget ends it', async () => {
    // It is fast in its first three runs: the attempt's own, and two pairs.
    const lucky = (user) => {
      const count = join(user.home, 'count');
      return `echo >> ${count}; echo MOSS metric quality=90 speed=$(($(wc -l < ${count}) <= 3 ? 20 : 7))`;
    };
    const user = await speedUser([], BAR);
    const before = user.read('app/run.sh');
    user.model.script.push(shell(`echo '${lucky(user)}' > app/run.sh; touch new`));
    const { code, value } = await user.goal(...FASTER, '--max-turns', '1');
    assert.match(value.reason, /The gain of attempt 1 was not confirmed.*The workspace is as it began/);
    assert.deepEqual([code, user.read('app/run.sh'), user.read('new')], [9, before, undefined]);
    assert.deepEqual(value.changes.files, []);
  });

  it('goes on after a kill at any step of putting back, and measures nothing twice', async () => {
    const user = await speedUser([speed(9), 'Done.'], BAR);
    const { code, value } = await user.goal(...ON_LOCAL, '--minimize', 'speed', '--max-attempts', '1');
    assert.deepEqual([code, user.read('app/speed')], [9, '7\n']);
    const log = join(user.workspace, '.moss/runs', value.runId, LOG_FILE);
    const lines = readFileSync(log, 'utf8').split(/(?<=\n)/);
    const rounds = logged(user, 'round_started').length;
    const kills = { comparison_judged: 9, attempt_weighed: 7, files_restored: 9 };
    for (const [type, left] of Object.entries(kills)) {
      writeFileSync(log, lines.slice(0, lines.findIndex((line) => line.includes(`"${type}"`)) + 1).join(''));
      writeFileSync(join(user.workspace, 'app/speed'), `${left}\n`);
      const resumed = await user.json(['task', 'resume']);
      assert.match(resumed.value.reason, /No attempt both passed .* as it began/, type);
      assert.deepEqual(
        [resumed.code, user.read('app/speed'), logged(user, 'round_started').length],
        [9, '7\n', rounds],
      );
    }
    await user.json(['task', 'resume', '--max-attempts', '2']);
    assert.match(user.sent(), /moss put back the untouched files.*You changed no file/);
    assert.equal(user.model.requests.length, 4);
  });

  it('refuses an unknown metric, or no check, before anything runs', async () => {
    const user = await speedUser([], BAR);
    const unknown = await user.moss(['goal', 'x', ...ON_LOCAL, '--maximize', 'qualty']);
    assert.match(unknown.stderr, /^moss: The check gives no metric "qualty"\. Did you mean "?quality/);
    const unchecked = await user.moss(['goal', 'x', '--accept', 'true', '--minimize', 'latency.p99']);
    assert.match(unchecked.stderr, /^moss: --minimize needs a check/);
    assert.deepEqual(
      [unknown.code, unchecked.code, user.model.requests.length, user.read('.moss/runs')],
      [2, 2, 0, undefined],
    );
  });
});
