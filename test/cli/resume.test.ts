import { expect } from 'chai';
import { Run } from '../../host/ledger/run.ts';
import { chatUser } from '../support/chat.ts';
import { goalUser, write } from '../support/goal.ts';
import { httpError } from '../support/model.ts';

const CHECK = ['check', '--run', 'echo MOSS metric a=1', '--expect', 'a > 0', '--device', 'local'];

describe('moss resume', () => {
  it('goes on with whatever was last, or with the run that is named', async () => {
    const user = await goalUser([httpError(400), httpError(400), write('a', ''), 'Done.', 'The answer.']);
    expect(await user.moss(['resume'])).to.include({ code: 2, stdout: '' });
    const chat = (await user.json(['-p', 'A question.'])).value.runId;
    const goal = (await user.goal('--accept', 'test -e a')).value.runId;
    expect((await user.json(['resume'])).value).to.include({ runId: goal, verdict: 'pass' });
    expect((await user.moss(['resume', chat, '--reseal'])).stderr).to.include('--reseal would do nothing');
    expect((await user.moss(['resume', chat])).stdout).to.include('The answer.');
    const check = (await user.json([...CHECK, '--detach'])).value.runId;
    expect((await user.moss(['resume', '--max-turns', '3'])).stderr).to.include(
      '--max-turns would do nothing',
    );
    expect((await user.json(['resume'])).value).to.include({ runId: check, verdict: 'pass' });
  });

  it('starts no older work in the place of a review or an evolution that was cut short', async () => {
    const user = await goalUser([httpError(400)]);
    await user.ask('A question.');
    for (const kind of ['review', 'evolve'] as const) {
      Run.start(user.workspace, { kind, goal: 'Cut short.' }).close();
      const { code, stderr } = await user.moss(['resume']);
      expect(stderr).to.include(`Next: moss ${kind}`);
      expect({ code, requests: user.model.requests.length }).to.deep.equal({ code: 2, requests: 1 });
    }
  });

  it('holds a goal to the limits that it had', async () => {
    const user = await goalUser([httpError(400), write('secret', ''), write('a', '')]);
    await user.goal('--accept', 'test -e a', '--deny', 'write_file(./secret)');
    expect((await user.json(['resume'])).value.verdict).to.equal('pass');
    expect(user.read('secret')).to.equal(undefined);
  });

  it('keeps a conversation read-only, also in a fork', async () => {
    const user = await chatUser(['Seen.', write('a', ''), 'Refused.']);
    await user.ask('Look.', '--read-only');
    await user.moss(['sessions', 'fork']);
    await user.ask('Write.', '-c');
    expect(user.results()[0]).to.include('read-only');
    expect(user.read('a')).to.equal(undefined);
  });
});

describe('a command line that would not do what it says', () => {
  const REFUSED = {
    status: 'moss task status',
    update: 'install',
    stauts: 'moss task status',
    version: 'moss --version',
    resmue: 'Did you mean "resume"',
    'deploy rdk-01 app': 'moss device deploy rdk-01 app',
    'goal --resume --accept-timeout 1h': '--accept-timeout would do nothing',
    'goal x --accept true --device a --device local': 'takes one value',
    'check --log x.log --device local': '--device would do nothing',
    'task resume --max 2 --max-repairs 3': 'cannot be used with',
  };
  for (const [line, advice] of Object.entries(REFUSED)) {
    it(`is refused, and no model is asked: moss ${line}`, async () => {
      const user = await chatUser();
      const { code, stderr } = await user.moss(line.split(' '));
      expect(stderr).to.include(advice);
      expect({ code, requests: user.model.requests }).to.deep.equal({ code: 2, requests: [] });
    });
  }

  it('is told from a sentence', async () => {
    const user = await chatUser(['Updated.']);
    expect((await user.moss(['update', 'the', 'readme'])).stdout).to.include('Updated.');
  });
});
