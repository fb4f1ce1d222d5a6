import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import * as z from 'zod';
import { Run } from '../../host/ledger/run.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { fakeTool, NEVER, openConversation } from '../support/chat.ts';
import { rejection } from '../support/in-process-model.ts';
import { call } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';

const calls = (...names) => ({ calls: names.map((name) => ({ name, input: {} })) });
const OPAQUE = { effects: () => [{ kind: 'opaque', description: 'work' }] };

describe('the model loop', () => {
  it('answers every bad call with a result, runs none of them, and goes on', async () => {
    let runs = 0;
    const tools = [
      fakeTool('count', () => ++runs, { input: z.object({ to: z.int() }) }),
      fakeTool('broken', () => Promise.reject(new Error('out of order'))),
    ];
    const bad = [
      { name: 'count', input: { to: 'three' } },
      { name: 'count', input: '{"to": ' },
      { name: 'cuont', input: { to: 3 } },
      { name: 'broken', input: '' },
    ];
    const { send, results } = openConversation([{ calls: bad }, 'Sorry.'], { tools });
    expect(await send()).to.deep.equal({ reason: 'answered', text: 'Sorry.' });
    expect(runs).to.equal(0);
    expect(results()[0]).to.match(/expected number.*at to.*"integer"/s);
    expect(results()[1]).to.include('not JSON');
    expect(results()[2]).to.include('Did you mean "count"?');
    expect(results()[3]).to.equal('out of order');
  });

  it('runs reads together and anything else alone, and returns results in the order asked', async () => {
    const order: string[] = [];
    let release;
    const secondIsDone = new Promise((resolve) => (release = resolve));
    const step = (name, wait, rest = {}) =>
      fakeTool(name, async () => (await wait(), order.push(name), name), rest);
    const tools = [
      step('slow', () => secondIsDone.then(() => setImmediate())),
      step('quick', () => release()),
      step('write', () => setImmediate(), OPAQUE),
      step('after', () => {}),
    ];
    const { send, results } = openConversation([calls('slow', 'quick', 'write', 'after'), 'Done.'], {
      tools,
    });
    await send();
    expect(order).to.deep.equal(['quick', 'slow', 'write', 'after']);
    expect(results()).to.deep.equal(['slow', 'quick', 'write', 'after']);
  });

  it('resumes from every line of its log, repeating no turn and no call', async () => {
    const script = [calls('a', 'b'), calls('c'), 'Done.'];
    const toolsNoting = (ran) => ['a', 'b', 'c'].map((name) => fakeTool(name, () => ran.push(name), OPAQUE));
    const whole = openConversation(script, { tools: toolsNoting([]) });
    await whole.send();
    const lines = readFileSync(join(whole.run.dir, 'events.jsonl'), 'utf8').split(/(?<=\n)/);
    for (let kept = 2; kept <= lines.length; kept++) {
      const workspace = scratch();
      const dir = join(workspace, '.moss/runs', whole.run.id);
      mkdirSync(dir, { recursive: true });
      writeFileSync(
        join(dir, 'events.jsonl'),
        lines.slice(0, kept).join('') + (lines[kept] ?? '').slice(0, 20),
      );
      const run = Run.resume(workspace, whole.run.id);
      const named = (type) =>
        run.entries.filter((entry) => entry.type === type).map((entry: any) => entry.name);
      const [turns, started, finished] = [
        named('turn').length,
        named('tool_started'),
        named('tool_finished'),
      ];
      const ran = [];
      const resumed = openConversation(script.slice(turns), { run, tools: toolsNoting(ran) });
      expect(await resumed.conversation.resume(NEVER)).to.deep.equal({ reason: 'answered', text: 'Done.' });
      expect([...started, ...ran]).to.deep.equal(['a', 'b', 'c']);
      expect(resumed.model.requests).to.have.length(script.length - turns);
      const unknown = resumed.logged('tool_finished').filter(({ text }) => text.includes('not run again'));
      expect(unknown.map(({ name }) => name)).to.deep.equal(started.slice(finished.length));
      run.close();
    }
  });

  it('keeps finished work at an abort, and closes the rest before the next prompt', async () => {
    const stopper = new AbortController();
    const tools = [
      fakeTool('first', () => 'first result', OPAQUE),
      fakeTool('second', (_, { signal }) => (stopper.abort(), signal.throwIfAborted()), OPAQUE),
      fakeTool('third', () => 'third result', OPAQUE),
    ];
    const { send, results } = openConversation([calls('first', 'second', 'third'), 'Fine.'], { tools });
    expect((await rejection(send('Go.', { signal: stopper.signal }))).name).to.equal('AbortError');
    await send('Do something else.');
    expect(results().join('\n')).to.match(/^first result\nThe user interrupted.*\nNot run/);
  });

  it('hands over a steering message after the running calls, and one that comes with the last reply', async () => {
    const chat = openConversation(
      [calls('work'), () => (chat.conversation.steer('And tidy up.'), 'Done.'), 'Tidied.'],
      {
        tools: [fakeTool('work', () => (chat.conversation.steer('Use tabs.'), 'worked'))],
      },
    );
    expect((await chat.send()).text).to.equal('Tidied.');
    const said = chat.model.requests[2].messages.map(({ text }) => text);
    expect(said).to.deep.equal(['Go.', '', 'worked', 'Use tabs.', 'Done.', 'And tidy up.']);
  });

  it('refuses a second prompt while it works', async () => {
    const { send } = openConversation(['Done.']);
    const first = send();
    expect((await rejection(send())).message).to.include('steer');
    expect((await first).text).to.equal('Done.');
  });

  it('stops at a limit before the request, and where a tool ends the turn', async () => {
    const blocked = fakeTool('give_up', () => ({ text: 'no camera', endsTurn: true }));
    const { send, conversation, model } = openConversation([calls('give_up')]);
    expect(await send('Go.', { beforeRequest: () => 'Over budget.' })).to.deep.equal({
      reason: 'limit',
      text: 'Over budget.',
    });
    expect(model.requests).to.have.length(0);
    const stop = await conversation.resume({ ...NEVER, tools: [blocked] });
    expect(stop).to.deep.equal({ reason: 'tool', tool: 'give_up', text: 'no camera' });
  });

  for (const [what, cycle] of [
    ['one call', ['a']],
    ['two calls by turns', ['a', 'b']],
  ] as const) {
    it(`warns a model that repeats ${what}, and then stops it`, async () => {
      let runs = 0;
      const tools = cycle.map((name) => fakeTool(name, () => `failed in ${++runs}ms`));
      const steps = Array.from({ length: 20 }, (_, index) => calls(cycle[index % cycle.length]));
      const { send, model } = openConversation(steps, { tools });
      expect((await send()).reason).to.equal('repeating');
      expect(model.requests).to.have.length(5 * cycle.length);
      expect(model.requests[3 * cycle.length].messages.at(-1).text).to.include('same calls');
    });
  }

  it('lets a model poll while the result changes', async () => {
    let percent = 0;
    const steps = [...Array(8).fill(calls('poll')), 'Built.'];
    const { send } = openConversation(steps, { tools: [fakeTool('poll', () => `${(percent += 10)}%`)] });
    expect((await send()).text).to.equal('Built.');
  });

  it('takes no broken-off or empty reply for an answer', async () => {
    const cut = { text: 'half', stop: 'length' };
    expect((await openConversation([cut, 'the rest']).send()).text).to.equal('the rest');
    expect((await openConversation([cut, cut, cut]).send()).reason).to.equal('cut_off');
    expect((await openConversation([{ stop: 'refusal' }]).send()).reason).to.equal('refused');
    expect((await openConversation([' ']).send()).reason).to.equal('silent');
  });

  it('keeps the head and tail of long output, the whole in a file, and a secret in neither', async () => {
    const secret = 'sk-loop-test-secret';
    keepSecret(secret);
    const output = `start\n${`${secret} filler\n`.repeat(9000)}the failure`;
    const { send, results } = openConversation([calls('noisy'), 'Seen.'], {
      tools: [fakeTool('noisy', () => output)],
    });
    await send();
    const [shown] = results();
    expect(shown)
      .to.match(/^start\n.*the failure$/s)
      .and.not.include('sk-loop');
    expect(shown.length).to.be.below(31_000);
    const whole = readFileSync(/is in (\S+)\]/.exec(shown)![1], 'utf8');
    expect(whole).to.equal(output.replaceAll(secret, '[secret]'));
  });

  it('reaches deferred tools, also late ones, without a change to the tools that it sends', async () => {
    const late = fakeTool('mcp__docs__find', ({ topic }) => `about ${topic}`, {
      input: z.object({ topic: z.string() }),
    });
    const chat = openConversation(
      [
        () => (chat.conversation.addTools([late]), call('search_tools', { query: 'docs' })),
        call('call_tool', { name: 'mcp__docs__find', input: {} }),
        call('call_tool', { name: 'mcp__docs__find', input: { topic: 'bpu' } }),
        'Found.',
        'Again.',
      ],
      { tools: [fakeTool('rare', () => '', { deferred: true })] },
    );
    await chat.send();
    await chat.send();
    const [found, refused, answered] = chat.results();
    expect(JSON.parse(found).parameters.required).to.deep.equal(['topic']);
    expect(refused).to.include('Bad input for mcp__docs__find');
    expect(answered).to.equal('about bpu');
    const [first, ...later] = chat.model.requests.map(({ tools }) => tools);
    expect(first.map(({ name }) => name)).to.deep.equal(['search_tools', 'call_tool']);
    for (const tools of later) expect(tools).to.deep.equal(first);
  });

  it('gives hooks their say on prompts, calls, results, mail and the stop', async () => {
    const mail = ['A letter.'];
    const objections = ['Not yet.'];
    const hooks = {
      prompt: (text) => `${text} Please.`,
      beforeTool: (name, input) =>
        name === 'banned' ? Promise.reject(new Error('Not that.')) : { ...input, n: 2 },
      afterTool: (_name, _input, result) => ({ ...result, text: `${result.text}, checked` }),
      inbox: () => mail.splice(0),
      stop: () => objections.shift(),
    };
    const tools = [fakeTool('echo', ({ n }) => n), fakeTool('banned', () => 'ran')];
    const { send, model } = openConversation([calls('echo', 'banned'), 'Done.', 'Now done.'], {
      tools,
      hooks,
    });
    expect((await send()).text).to.equal('Now done.');
    const said = model.requests[2].messages.map(({ text }) => text);
    expect(said).to.deep.equal([
      'Go. Please.',
      'A letter.',
      '',
      '2, checked',
      'Not that.',
      'Done.',
      'Not yet.',
    ]);
  });
});
