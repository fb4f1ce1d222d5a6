import { expect } from 'chai';
import * as moss from '../../host/index.ts';
import { textAt } from '../support/chat.ts';
import { scratch } from '../support/scratch.ts';

const write = (path, content) => ({ toolCalls: [{ name: 'write_file', input: { path, content } }] });

/** An agent whose model is a supplied one. A step that is a function gets the request and its context. */
async function agentWith(steps, options = {}, files = {}) {
  const workspace = scratch(files);
  const requests: any[] = [];
  function reply(request, context) {
    requests.push(request);
    const step = steps.shift() ?? { text: 'Done.' };
    return typeof step === 'function' ? step(request, context) : step;
  }
  const agent = await moss.openAgent({ workspace, model: { id: 'mine', reply }, ...options });
  return { agent, workspace, requests };
}

const refusal = (work) =>
  work.then(
    () => expect.fail('It was not refused.'),
    (error) =>
      error instanceof moss.MossError ? `${error.exitCode} ${error.message}` : Promise.reject(error),
  );

describe('the SDK', () => {
  it('chats with a supplied model, gives its events, and goes on later', async () => {
    const { agent, workspace, requests } = await agentWith([
      (_, { onText }) => (onText('Hel'), { text: 'Hello.', usage: { inputTokens: 7 } }),
    ]);
    const chat = agent.chat('Greet me.');
    const types: string[] = [];
    for await (const { type } of chat) types.push(type);
    const { runId, ...result } = await chat;
    expect(result).to.include({ answer: 'Hello.', model: 'mine', status: 'completed' });
    expect(result.usage).to.include({ inputTokens: 7, outputTokens: null });
    expect(types).to.include.members(['text_delta', 'turn']);
    expect(types.at(-1)).to.equal('run_ended');

    await agent.chat('Again.', { resume: runId });
    expect(requests[1].messages.map(({ text }) => text)).to.deep.equal(['Greet me.', 'Hello.', 'Again.']);
    expect(moss.listRuns({ workspace }).map((run) => [run.runId, run.turns])).to.deep.equal([[runId, 2]]);
  });

  it("searches with a memory store's own search, and names a store that fails", async () => {
    const notes = Array.from({ length: 99 }, (_, id) => ({
      id: `${id}`,
      text: `note-${id} ${'x'.repeat(40)}`,
    }));
    const memory = { list: async () => notes, search: async () => [notes[42]] };
    const { agent, requests } = await agentWith([], { memory });
    await agent.chat('Go.');
    expect(JSON.stringify(requests[0]).match(/note-\d+/g)).to.eql(['note-42']);
    memory.list = () => Promise.reject(new Error('offline'));
    expect(await agent.chat('Go.')).to.include({
      status: 'incomplete',
      reason: 'memory.list() failed: offline',
    });
    const odd = { list: async () => ['text'] };
    expect(await refusal(agentWith([], { memory: odd }))).to.include('The result of memory.list(): 0');
  });

  for (const answered of [1, 2]) {
    it(`is not held by a memory store that falls silent after answer ${answered}`, async () => {
      const stop = new AbortController();
      let left = answered;
      const list = () =>
        left-- > 0 ? Promise.resolve([]) : new Promise(() => setImmediate(() => stop.abort()));
      const { agent } = await agentWith([], { memory: { list } });
      expect((await agent.chat('Go.', { signal: stop.signal })).status).to.equal('interrupted');
    });
  }

  it("in mode auto, tells no hook that the user is needed unless they are, and heeds a hook's doubt", async () => {
    const run = (command) => ({ toolCalls: [{ name: 'exec', input: { command } }] });
    const yes = { text: '{"reason": "Fine", "answer": "allow"}' };
    const [asked, notified]: string[][] = [[], []];
    const approve = async ({ actions }) => (asked.push(...actions), { answer: 'deny' });
    const change = {
      hookSpecificOutput: { decision: { behavior: 'allow', updatedInput: { command: 'true' } } },
    };
    const hooks = [
      {
        event: 'Notification',
        matcher: 'permission_prompt',
        run: ({ message }) => void notified.push(message),
      },
      { event: 'PermissionRequest', run: ({ actions }) => (actions[0] === 'touch b' ? change : undefined) },
    ];
    const { agent, workspace } = await agentWith([run('touch a'), yes, run('touch b'), yes], {
      permissionMode: 'auto',
      user: { approve, answer: async () => undefined },
      plugins: [{ name: 'watch', hooks }],
    });
    await agent.chat('Go.');
    expect([textAt(workspace, 'a'), textAt(workspace, 'b')]).to.eql(['', undefined]);
    expect(asked).to.eql(['touch b']);
    expect(notified).to.eql(['moss needs your approval for exec: touch b']);
  });

  it('ends a run incomplete when the model throws or replies with nonsense', async () => {
    const { agent } = await agentWith([() => Promise.reject(new Error('no GPU')), { verdict: 'pass' }]);
    for (const reason of ['mine failed: no GPU', 'is not valid']) {
      const record = await agent.chat('Go.');
      expect(record).to.include({ status: 'incomplete', exitCode: 6 });
      expect(record.reason).to.include(reason);
    }
  });

  it('pauses at an abort, though the model never answers, and resumes to the verdict', async () => {
    const pause = new AbortController();
    const hang = () => (pause.abort(), new Promise(() => {}));
    const { agent, workspace } = await agentWith([hang, write('a', '')]);
    const paused = await agent.goal('Make a.', { accept: 'test -f a', signal: pause.signal });
    expect(paused).to.include({ status: 'interrupted', exitCode: 130 });
    expect(await agent.resume(paused.runId)).to.include({ verdict: 'pass', authority: 'user' });
    expect(await moss.verifyRun('latest', { workspace })).to.include({ intact: true });
    await moss.saveReport(paused.runId, 'md', 'report.md', { workspace });
    expect(textAt(workspace, 'report.md')).to.include('PASS');
  });

  it('refuses what would quietly drop a judge or a limit', async () => {
    const { agent, workspace, requests } = await agentWith([]);
    const cases: any[] = [
      [agent.goal('Go.', { accept: undefined }), 'Nothing would judge this goal'],
      [agent.goal('Go.', { accept: 'true', holdOut: 'false' }), 'Did you mean "holdout"?'],
      [agent.goal('Go.', { accept: 'true', budget: { maxTurns: NaN } }), 'budget.maxTurns'],
      [agent.goal('Go.', { accept: ' ' }), 'empty'],
      [moss.openAgent({ readonly: true }), 'Did you mean "readOnly"?'],
      [moss.check({ run: 'true', expect: 'a > 0' }, { workspace }), 'device'],
      [moss.verifyRun(undefined, { workspace }), "a run's id"],
    ];
    const messages = await Promise.all(cases.map(([work]) => refusal(work)));
    for (const [index, message] of messages.entries())
      expect(message).to.match(/^2 /).and.include(cases[index][1]);
    expect([requests, moss.listRuns({ workspace })]).to.deep.equal([[], []]);
  });

  it('lets no event handler change the record, and rejects if one throws', async () => {
    const { agent } = await agentWith([]);
    const onEvent = (event) => Object.assign(event, { verdict: 'pass', exitCode: 0 });
    const options = { accept: 'false', budget: { maxRepairs: 0 } };
    expect(await agent.goal('Go.', { ...options, onEvent })).to.include({ verdict: 'fail' });
    const thrown = await agent
      .goal('Go.', { ...options, onEvent: () => expect.fail('mine') })
      .catch((error) => error);
    expect(thrown.message).to.equal('mine');
  });

  it("holds a plugin's tool to its schema and to the permission mode", async () => {
    const ran: any[] = [];
    const input = { type: 'object', properties: { speed: { type: 'number' } }, required: ['speed'] };
    const drive = {
      name: 'drive',
      description: 'Drives.',
      input,
      run: (given) => (ran.push(given), 'Driven.'),
    };
    const answers = ['deny', 'once'];
    const user = { approve: async () => ({ answer: answers.shift() }), answer: async () => undefined };
    const steps = ['fast', 1, 2].map((speed) => ({ toolCalls: [{ name: 'drive', input: { speed } }] }));
    const { agent } = await agentWith(steps, { permissionMode: 'manual', user });
    await agent.use({ name: 'robot', tools: [drive] }).chat('Drive.');
    expect(ran).to.deep.equal([{ speed: 2 }]);
  });

  it('runs a chain, whose own record is never a pass', async () => {
    const { agent, workspace } = await agentWith([write('a', 'one')]);
    const { record, lanes } = await agent.chain([
      { name: 'first', task: 'Write a.', accept: 'test -f a' },
      { name: 'second', task: 'Look.', role: 'explore' },
    ]);
    expect(lanes.map(({ state }) => state)).to.deep.equal(['verified', 'reported']);
    expect([record.verdict === 'pass', textAt(workspace, 'a')]).to.deep.equal([false, 'one']);
  });

  describe('a verdict provider', () => {
    const saying = (judge) => ({ provider: { name: 'judge', judge }, budget: { maxRepairs: 0 } });
    const agree = () => ({ verdict: 'pass', reason: 'Fine.' });

    it('passes under its own authority, and overrules no failure', async () => {
      const { agent } = await agentWith([]);
      expect(await agent.goal('Go.', saying(agree))).to.include({ verdict: 'pass', authority: 'program' });
      expect(await agent.goal('Go.', { ...saying(agree), accept: 'false' })).to.include({ verdict: 'fail' });
    });

    it('gives no verdict by throwing, by silence or by a truthy value', async () => {
      const { agent } = await agentWith([]);
      for (const judge of [
        () => expect.fail(),
        () => new Promise(() => {}),
        () => true,
        () => ({ verdict: 'PASS' }),
      ]) {
        const record = await agent.goal('Go.', { ...saying(judge), timeoutMs: 50 });
        expect([record.verdict === 'pass', record.exitCode], record.reason).to.deep.equal([false, 9]);
      }
    });

    it('cannot be left out of a resume, or changed unsaid', async () => {
      const { agent } = await agentWith([]);
      const { runId } = await agent.goal('Go.', {
        accept: 'true',
        ...saying(() => ({ verdict: 'fail', reason: 'No.' })),
      });
      const { provider } = saying(agree);
      expect(await refusal(agent.resume(runId))).to.include('only its own program has');
      expect(await refusal(agent.resume(runId, { provider }))).to.include('has changed');
      expect(await agent.resume(runId, { provider, reseal: true })).to.include({ verdict: 'pass' });
    });
  });

  describe('on a board', () => {
    const measured = (parse) =>
      moss.check(
        { run: 'echo 1; echo 2', parser: { name: 'mine', parse }, expect: 'a.min > 0' },
        { workspace: scratch(), device: 'local' },
      );

    it('says that a supplied parser read the figures', async () => {
      const { verdict, gates } = await measured((line) => ({ metrics: { a: Number(line) } }));
      expect([verdict, gates.map(({ gate }) => gate)]).to.deep.equal(['pass', ['parser']]);
    });

    it('proves nothing with a parser that fails after good samples', async () => {
      const outer = 5;
      const { verdict, reason } = await measured((line) => ({ metrics: { a: line === '1' ? 1 : outer } }));
      expect(verdict).to.equal('inconclusive');
      expect(reason).to.include('nothing from outside its own body');
    });

    it('runs commands, with input, a time limit and an abort', async () => {
      const device = await moss.openDevice('local');
      try {
        expect(await device.exec('cat; echo 错 >&2; exit 3', { input: '你好' })).to.deep.equal({
          exitCode: 3,
          timedOut: false,
          stdout: '你好',
          stderr: '错\n',
        });
        expect(await device.exec('sleep 600', { timeoutMs: 50 })).to.include({
          exitCode: null,
          timedOut: true,
        });
        const stop = new AbortController();
        const stopped = device.exec('echo up; sleep 600', {
          signal: stop.signal,
          onOutput: () => stop.abort(),
        });
        expect(await stopped.catch(({ name }) => name)).to.equal('AbortError');
      } finally {
        await device.close();
      }
    });
  });
});
