import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { goalUser, shell, write } from '../support/goal.ts';
import { call, httpError } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const HELLO = ['--accept', 'grep -qx MOSS_OK hello.txt'];
const phasesOf = (user) => user.entries().flatMap((entry) => (entry.type === 'phase' ? entry.phase : []));

describe('moss goal', () => {
  it('passes when the command does, with no request spent on planning', async function () {
    needs(this, 'git');
    const user = await goalUser([write('hello.txt', 'MOSS_OK\n')]);
    execFileSync('git', ['init', '-q'], { cwd: user.workspace });
    const { code, stdout } = await user.moss(['goal', 'create hello.txt', ...HELLO]);
    expect([code, user.model.requests.length]).to.deep.equal([0, 2]);
    expect(stdout).to.match(/^PASS {2}`grep -qx MOSS_OK hello.txt` exited 0/m);
    expect(phasesOf(user)).to.deep.equal(['planning', 'executing', 'verifying', 'accepted']);
    expect(execFileSync('git', ['status', '--short'], { cwd: user.workspace }).toString()).to.equal(
      '?? hello.txt\n',
    );
    expect(readdirSync(join(user.env.MOSS_CONFIG_DIR, 'goals'))).to.deep.equal([]);
  });

  it('fails a model that only claims success, and goes on by the command that it prints', async () => {
    const user = await goalUser([]);
    const { code, value } = await user.goal(...HELLO, '--max-repairs', '1');
    expect(code).to.equal(1);
    expect(value).to.include({
      status: 'verify_failed',
      verdict: 'fail',
      attempts: 2,
      repairs: 1,
      failures: 2,
    });
    expect(user.lastTold()).to.include('exited 2').and.include('No such file');

    user.model.script.push(write('hello.txt', 'MOSS_OK\n'));
    const resumed = await user.json(value.next.split(' ').slice(1));
    expect(resumed.value).to.include({ runId: value.runId, verdict: 'pass', repairs: 2 });
  });

  it('lets the model give up honestly', async () => {
    const user = await goalUser([call('task_blocked', { reason: 'The camera is unplugged.' })]);
    const { code, value } = await user.goal('--accept', 'true');
    expect(code).to.equal(9);
    expect(value).to.include({ status: 'blocked', reason: 'The camera is unplugged.', attempts: 0 });
  });

  it('stops at its budget, and judges what is there', async () => {
    const user = await goalUser([shell('echo 1'), shell('echo 2'), write('hello.txt', 'MOSS_OK\n')]);
    const { code, value } = await user.goal(...HELLO, '--max-turns', '2');
    expect([code, value.status, value.turns]).to.deep.equal([9, 'incomplete', 2]);
    const resumed = await user.json(['goal', '--resume', '--max-turns', '3']);
    expect(resumed.value).to.include({ verdict: 'pass', turns: 3, repairs: 0 });
  });

  it('cuts a call short when its time is up', async () => {
    const user = await goalUser([shell('sleep 100')]);
    const { code, value } = await user.goal(...HELLO, '--max-duration', '1s');
    expect([code, value.status]).to.deep.equal([9, 'incomplete']);
    expect(value.reason).to.include('budget of 1s');
  });

  it('fails an acceptance that hangs', async () => {
    const user = await goalUser([]);
    const { value } = await user.goal(
      '--accept',
      'sleep 100',
      '--accept-timeout',
      '200ms',
      '--max-repairs',
      '0',
    );
    expect(value.verdict).to.equal('fail');
    expect(value.reason).to.include('was stopped after');
  });

  it("ends the model's background jobs before it judges", async () => {
    const job = call('job_start', { command: 'echo $$ > pid; exec sleep 100' });
    const user = await goalUser([job, shell('timeout 20 sh -c "until [ -s pid ]; do sleep 0.05; done"')]);
    const { value } = await user.goal('--accept', 'kill -0 "$(cat pid)"', '--max-repairs', '0');
    expect([value.verdict, user.read('pid')?.length > 0]).to.deep.equal(['fail', true]);
  });

  it('names the files that it judged: with what a job wrote as it ended, and without what was put back', async () => {
    const job = call('job_start', { command: "trap 'echo > late; exit' TERM; echo > up; sleep 100 & wait" });
    const wait = shell('timeout 20 sh -c "until [ -s up ]; do sleep 0.05; done"');
    const user = await goalUser([job, wait, shell('echo > tests/out/a.txt')], { 'tests/out/a.txt': 'kept' });
    await user.goal('--accept', 'false', '--max-repairs', '1');
    const ofType = (wanted) => user.entries().filter(({ type }) => type === wanted);
    expect(ofType('changes_listed')[0].changes.files).to.deep.equal(['late', 'up']);
    // The model does nothing before the second attempt.
    const [first, second] = ofType('attempt_judged');
    expect(first.build).to.be.a('string').and.equal(second.build);
  });

  it('keeps what the model wrote in the sandbox when the acceptance runs it', async function () {
    needs(this, 'bwrap');
    const outside = join(scratch(), 'escaped');
    const user = await goalUser([write('made.sh', `touch inside ${outside}`)]);
    await user.goal('--accept', 'sh made.sh', '--workspace-write', '--max-repairs', '0');
    expect([user.read('inside'), existsSync(outside)]).to.deep.equal(['', false]);
  });

  it('says when a pass changed nothing, and when the same files failed before', async () => {
    const flag = join(scratch(), 'flag');
    const user = await goalUser([]);
    const { value } = await user.goal('--accept', `test -e ${flag} || ! touch ${flag}`);
    expect(value.verdict).to.equal('pass');
    expect(value.gates.map(({ kind }) => kind)).to.deep.equal(['unchanged', 'failed_before']);
  });

  it("ends with the provider's exit code, and no verdict", async () => {
    const { code, value } = await (await goalUser([httpError(401)])).goal('--accept', 'true');
    expect([code, value.status, value.verdict]).to.deep.equal([4, 'incomplete', null]);
  });

  it('refuses bad input before a run is made', async () => {
    const user = newUser();
    const cases = [
      [['goal', 'x', '--accept', ' '], 2, 'could never fail'],
      [['goal', 'x', '--accept', 'false', '--accept', 'true'], 2, 'only once'],
      [['goal', '--resume'], 2, 'no such run'],
      [['run', 'x', '--accept', 'true'], 3, 'moss setup'],
    ];
    for (const [args, code, message] of cases) {
      const result = await user.moss(args);
      expect(result.code, result.all).to.equal(code);
      expect(result.stderr).to.include(message);
    }
    expect(existsSync(join(user.workspace, '.moss'))).to.equal(false);
  });
});

describe('a holdout', () => {
  it('ends the task when it fails, and the model never meets it', async () => {
    const search = shell('grep -r HIDDEN_ . ; ps -o args= -p $PPID; env');
    const user = await goalUser([write('hello.txt', 'MOSS_OK\n'), search]);
    const { code, stdout } = await user.moss([
      'goal',
      'x',
      ...HELLO,
      '--holdout',
      'echo HIDDEN_OUTPUT; false',
    ]);
    expect(code).to.equal(1);
    expect(stdout).to.include('The holdout exited 1').and.include('HIDDEN_OUTPUT');
    expect(user.sent()).not.to.include('HIDDEN_OUTPUT');

    const again = await user.json(['task', 'resume', '--max-repairs', '9']);
    expect([again.code, user.model.requests.length]).to.deep.equal([1, 3]);
  });
});

describe('a goal with no acceptance', () => {
  const define = (command) => call('task_define', { criteria: [{ metric: 'greets', command }] });
  const record = call('record_evidence', { metric: 'greets' });

  it("passes by the model's contract, which is frozen once it has run, and says whose it is", async () => {
    const typed = call('record_evidence', { metric: 'greets', observed: 1 });
    const mistyped = [define('grepp -q hi a'), record];
    const user = await goalUser([
      ...mistyped,
      define('grep -q hi a'),
      record,
      define('true'),
      write('a', 'hi'),
      typed,
    ]);
    const { code, value } = await user.goal('--max-repairs', '0');
    expect([code, value.authority]).to.deep.equal([0, 'model']);
    expect(value.reason).to.include('greets: grep -q hi a');
    expect(user.results()[3]).to.include('greets: FAIL');
    expect(user.results()[4]).to.include('frozen');
    expect(user.results()[6]).to.include('observed');
  });

  it('takes no pass from a command whose pipe hides a failure', async () => {
    const user = await goalUser([define('grep hi absent | tail'), record]);
    expect((await user.goal('--max-repairs', '0')).code).to.not.equal(0);
    expect(user.results()[1]).to.include('Line 1 failed');
  });

  it('renews evidence that is older than the last change', async () => {
    const user = await goalUser([
      define('grep -q hi a'),
      write('a', 'hi'),
      record,
      shell('echo no > a'),
      call('task_acceptance'),
    ]);
    const { code, value } = await user.goal('--max-repairs', '0');
    expect([code, value.verdict]).to.deep.equal([1, 'fail']);
    expect(user.results().at(-1)).to.include('stale');
  });

  it("is unverified on the model's word, and offers the project's tests", async () => {
    const user = await goalUser([], { 'package.json': '{"scripts": {"test": "node t.js"}}' });
    const { code, stderr } = await user.goal();
    expect(code).to.equal(9);
    expect(stderr).to.include("--accept 'npm test'");
  });
});

describe('moss loop', () => {
  const count = ['--until', 'test "$(cat n)" = xx'];
  const step = [shell('printf x >> n'), 'One more.'];

  it('repeats until the command passes, and asks no model if it passes already', async () => {
    const user = await goalUser([...step, ...step]);
    const { value } = await user.json(['loop', ...count, 'Add an x.']);
    expect(value).to.include({ kind: 'loop', verdict: 'pass', repairs: 2, turns: 4 });
    expect((await user.json(['loop', ...count, 'Add an x.'])).value).to.include({
      verdict: 'pass',
      turns: 0,
    });
  });

  it('fails at its last iteration', async () => {
    const { code, value } = await (await goalUser(step)).json(['loop', ...count, 'Add an x.', '--max', '1']);
    expect([code, value.repairs]).to.deep.equal([1, 1]);
  });

  it('waits for a watched file, and looks again before it asks the model', async () => {
    const user = await goalUser(step);
    const { output, done } = user.start(['loop', ...count, 'Add an x.', '--watch', 'n']);
    await waitFor('the wait', () => output.stderr.includes('Waiting for the next iteration'));
    // In one write, so that the loop cannot find the file emptied.
    appendFileSync(join(user.workspace, 'n'), 'x');
    expect([(await done).code, user.model.requests.length]).to.deep.equal([0, 2]);
  });
});
