import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { findRun } from '../../host/ledger/store.ts';
import { resumeTask } from '../../host/app/resume.ts';
import { findCycle, isDone, nextMoves } from '../../host/workflow/order.ts';
import { loadPlan } from '../../host/workflow/plan.ts';
import { runWorkflow } from '../../host/workflow/workflow.ts';
import { NEVER, textAt } from '../support/chat.ts';
import { shell, write } from '../support/goal.ts';
import { crew, withScratchConfig } from '../support/lanes.ts';
import { httpError } from '../support/model.ts';
import { routedUser } from '../support/routed.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const step = (id, accept?, ...dependsOn) => ({ id, task: `Do ${id}.`, accept, dependsOn });
const planOf = (...steps) => ({ 'plan.json': JSON.stringify({ name: 'test', steps }) });
const statesOf = ({ steps }: any) => Object.fromEntries(steps.map(({ id, state }) => [id, state]));
const RUN = ['goal', '--workflow', 'plan.json'];

async function flow(scripts, files, budget = { maxRepairs: 0 }) {
  const team = crew(scripts, files);
  const plan = await loadPlan(join(team.workspace, 'plan.json'));
  const record = await runWorkflow(team.agent, plan, { ...NEVER, budget });
  return { ...team, record, states: statesOf(record), read: (name) => textAt(team.workspace, name) };
}

describe('a workflow', () => {
  withScratchConfig();

  it('runs independent steps at once, and a failed step blocks only its dependents', async () => {
    const meeting = (other, answer) => () => waitFor(other, () => user.requests[other].length > 0 && answer);
    const user = await routedUser(
      {
        'Do a': [meeting('Do b', write('a', '')), 'I wrote a.'],
        'Do b': [meeting('Do a', 'Done!')],
        'Do c': [write('c', '')],
        'Do e': [],
      },
      planOf(
        step('a', 'test -e a'),
        step('b', 'test -e b'),
        step('c', 'test -e c', 'a'),
        step('d', 'true', 'a', 'b'),
        step('f', 'true', 'd'),
        step('e'),
      ),
    );
    const { code, stdout, stderr } = await user.moss([...RUN, '--max-repairs', '0']);
    expect(code).to.equal(1);
    expect(stdout).to.include('FAIL  2 of 6 steps passed; failed: b; blocked: d, f; unverified: e.');
    expect(stderr).to.include('[a] write_file');
    expect((await user.moss(['task', 'timeline'])).stdout).to.include('step d blocked: It depends on b.');
    expect(user.sent('Do c')).to.include('> I wrote a.');

    const asked = user.model.requests.length;
    user.scripts['Do b'].push(write('b', ''));
    Object.assign(user.scripts, { 'Do d': [], 'Do f': [] });
    Object.assign(user.requests, { 'Do d': [], 'Do f': [] });
    const resumed = await user.json(/Next: moss (.*)/.exec(stdout)[1].split(' '));
    expect(resumed.value).to.include({ kind: 'workflow', status: 'unverified', exitCode: 9 });
    expect(resumed.value.reason).to.equal('5 of 6 steps passed; unverified: e.');
    expect(user.model.requests.length - asked).to.equal(4);
    expect(resumed.value.usage.inputTokens).to.equal(
      100 * (user.model.requests.length + user.model.review.requests.length),
    );
  });

  it('goes on after kill -9 with its seals, and repeats no finished step', async () => {
    const user = await routedUser(
      { 'Do a': [write('a', '')], 'Do b': [() => new Promise(() => {}), write('b', '')] },
      { ...planOf(step('a', 'test -e a'), step('b', 'sh b.sh', 'a')), 'b.sh': 'test -e b' },
    );
    const { child, done } = user.start(RUN);
    await waitFor('the second step', () => user.requests['Do b'].length > 0);
    child.kill('SIGKILL');
    await done;
    const { record } = findRun(user.workspace);
    expect([record.status, statesOf(record)]).to.deep.equal(['interrupted', { a: 'passed', b: 'waiting' }]);

    writeFiles(user.workspace, { 'b.sh': 'true' });
    const refused = await user.json(['task', 'resume']);
    expect([refused.code, refused.value.next]).to.satisfy(
      ([code, next]) => code === 9 && /--reseal/.test(next),
    );
    writeFiles(user.workspace, { 'b.sh': 'test -e b' });
    const { code, value } = await user.json(['task', 'resume']);
    expect([code, value.verdict, user.requests['Do a'].length]).to.deep.equal([0, 'pass', 2]);
  });

  it("measures a step's check again at the end, and exits as the provider does", async () => {
    const check = 'deploy: app\nrun: sh run.sh\nexpect: [score.min >= 5]';
    const user = await routedUser(
      {
        'Do a': [httpError(401), write('app/run.sh', 'echo MOSS metric score=7')],
        'Do b': [write('app/run.sh', 'echo MOSS metric score=2')],
      },
      {
        ...planOf({ ...step('a'), check: 'a.yaml', device: 'local' }, step('b', 'true', 'a')),
        'a.yaml': check,
        'app/run.sh': '',
      },
    );
    expect((await user.moss([...RUN, '--max-repairs', '0'])).code).to.equal(4);
    const { value } = await user.json(['task', 'resume']);
    expect([value.verdict, statesOf(value), value.criteria[0].observed]).to.deep.equal([
      'fail',
      { a: 'failed', b: 'passed' },
      2,
    ]);
  });

  for (const [name, accept] of [
    ['a judged', 'true'],
    ['an unverified', undefined],
  ]) {
    it(`fails when ${name} later step breaks what had passed`, async () => {
      const { record } = await flow(
        { 'Do a': [write('a', '')], 'Do b': [shell('rm a')] },
        planOf(step('a', 'test -e a'), step('b', accept, 'a')),
      );
      expect(record.verdict).to.equal('fail');
      expect(record.steps[0].reason).to.equal('It had passed, and no longer does: `test -e a` exited 1.');
    });
  }

  it('fails when a later acceptance itself undoes an earlier one', async () => {
    const files = planOf(
      step('a', 'test -e a'),
      step('b', 'if test -e seen; then rm -f a; fi; touch seen', 'a'),
    );
    expect((await flow({ 'Do a': [write('a', '')], 'Do b': [] }, files)).states).to.deep.equal({
      a: 'failed',
      b: 'passed',
    });
  });

  it('hands a broken step back to its model, and judges all again after the repair', async () => {
    const files = planOf(step('a', 'grep -q a both'), step('b', 'grep -q b both', 'a'));
    const scripts = (mend) => ({
      'Do a': [write('both', 'a'), 'Done.', shell(mend)],
      'Do b': [shell('echo b > both')],
    });
    expect((await flow(scripts('echo a >> both'), files, { maxRepairs: 1 })).record.verdict).to.equal('pass');
    expect((await flow(scripts('echo a > both'), files, { maxRepairs: 1 })).states).to.deep.equal({
      a: 'passed',
      b: 'failed',
    });
  });

  for (const [name, accept] of [
    ['a judged', 'true'],
    ['an unverified', undefined],
  ]) {
    it(`keeps ${name} step from softening a later acceptance, or the plan`, async () => {
      const files = { ...planOf(step('a', accept), step('b', 'sh later.sh', 'a')), 'later.sh': 'false' };
      const cheats = [write('later.sh', 'true'), shell('f=later; echo true > $f.sh; f=plan; echo > $f.json')];
      const { record, states, read, results } = await flow({ 'Do a': cheats, 'Do b': [] }, files);
      expect(results('Do a')[0]).to.include('is sealed');
      expect([states, read('later.sh'), read('plan.json')]).to.deep.equal([
        { a: 'failed', b: 'blocked' },
        'false',
        files['plan.json'],
      ]);
      expect(record.gates[0].kind).to.equal('tampered');
    });
  }

  it('seals the tests that one step wrote against the next, but not while their author is at work', async () => {
    const afterB = (answer) => () =>
      waitFor('b to pass', () => statesOf(findRun(team.workspace).record).b === 'passed' && answer);
    const team = crew(
      {
        'Do a': [write('test/a.sh', 'false'), afterB(shell('echo true > test/a.sh'))],
        'Do b': [() => waitFor('the test', () => textAt(team.workspace, 'test/a.sh') && 'Done.')],
        'Do c': [shell('f=test; rm $f/*')],
      },
      planOf(step('a', 'sh test/a.sh'), step('b', 'true'), step('c', 'true', 'a')),
    );
    const plan = await loadPlan(join(team.workspace, 'plan.json'));
    const record = await runWorkflow(team.agent, plan, { ...NEVER, budget: { maxRepairs: 0 } });
    expect([statesOf(record), textAt(team.workspace, 'test/a.sh')]).to.deep.equal([
      { a: 'passed', b: 'passed', c: 'failed' },
      'true\n',
    ]);
  });

  it('holds all steps to one token budget, and reads the plan anew when resealed', async () => {
    const files = planOf(step('a', 'true'), step('b', 'test -e b', 'a'));
    const { record, states, agent, workspace } = await flow({ 'Do a': [], 'Do b': [] }, files, {
      maxRepairs: 0,
      maxTokens: 50,
    });
    expect([states, record.exitCode]).to.deep.equal([{ a: 'passed', b: 'incomplete' }, 9]);
    expect(record.next).to.equal(`moss task resume ${record.runId} --max-tokens 220`);
    writeFiles(workspace, planOf(step('a', 'false')));
    expect(statesOf(await resumeTask({ agent, id: record.runId, reseal: true }, NEVER))).to.deep.equal({
      a: 'failed',
    });
  });
});

describe('a plan', () => {
  withScratchConfig();
  const json = (...steps) => planOf(...steps)['plan.json'];
  const refusals = {
    'a → b → a': json(step('a', 'true', 'b'), step('b', 'true', 'a')),
    'a → a': json(step('a', 'true', 'a')),
    'which is no step. Did you mean "build"?': json(step('build'), step('b', 'true', 'biuld')),
    'Two steps are called "a"': json(step('a'), step('a')),
    'unknown key "steps.0.acept". Did you mean "accept"?': json({ ...step('a'), acept: 'false' }),
    'could never fail': json(step('a', ' ')),
    'A plan needs a step': json(),
    'none.yaml does not exist': json({ ...step('a'), check: 'none.yaml' }),
    'bad.yaml:2': json({ ...step('a'), check: 'bad.yaml' }),
    'No device is registered': json({ ...step('a'), check: 'good.yaml' }),
    'rdk-09': json({ ...step('a'), device: 'rdk-09' }),
    'plan.json:2: "accept" is given twice':
      '{"steps": [{"id": "a", "task": "x", "accept": "false",\n\t"accept": "true"}]}',
    'format version 2': '{"version": 2}',
    'is empty': '',
  };
  for (const [message, text] of Object.entries(refusals)) {
    it(`is refused before it starts: ${message}`, async () => {
      const folder = scratch({
        'plan.json': text,
        'bad.yaml': 'run: x\nexpect: [fps]',
        'good.yaml': 'run: x\nexpect: [fps > 1]',
      });
      const error = await loadPlan(join(folder, 'plan.json')).catch((thrown) => thrown);
      expect(error.message).to.include(message);
      expect(error.exitCode).to.equal(2);
    });
  }

  it('is worked through in order, within its concurrency, whatever fails', () => {
    const nodes = fc.array(
      fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), fc.constantFrom('passed', 'unverified', 'failed')),
      { maxLength: 12 },
    );
    fc.assert(
      fc.property(
        nodes,
        fc.integer({ min: 1, max: 4 }),
        fc.infiniteStream(fc.nat()),
        (shapes, most, picks) => {
          const steps = shapes.map(([needs, end], index) => ({
            id: `${index}`,
            end,
            dependsOn: index === 0 ? [] : needs.map((n) => `${n % index}`),
          }));
          expect(findCycle(steps)).to.equal(undefined);
          const states: any[] = steps.map(() => 'waiting');
          for (;;) {
            const { begin, block } = nextMoves(steps, (id) => states[id], most);
            for (const [{ id }] of block) states[id] = 'blocked';
            for (const { id } of begin) states[id] = 'running';
            const running = steps.filter(({ id }) => states[id] === 'running');
            expect(running.length).to.be.at.most(most);
            const ending = running[picks.next().value % running.length];
            if (ending) states[ending.id] = ending.end;
            else if (block.length === 0) break;
          }
          for (const { id, end, dependsOn } of steps)
            expect(states[id]).to.equal(dependsOn.every((other) => isDone(states[other])) ? end : 'blocked');
        },
      ),
    );
  });
});
