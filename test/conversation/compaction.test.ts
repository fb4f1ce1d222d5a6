import { expect } from 'chai';
import fc from 'fast-check';
import { ModelError } from '../../host/model/failure.ts';
import { todoTool } from '../../host/tools/todo.ts';
import { fakeTool, NEVER, openConversation } from '../support/chat.ts';
import { rejection } from '../support/in-process-model.ts';
import { call } from '../support/model.ts';

const OVERFLOW = new ModelError('overflow', 'The prompt is too long.');
const TODOS = call('todo_write', { todos: [{ content: 'profile the resize', status: 'pending' }] });
const tools = [todoTool, fakeTool('dump', ({ size = 10, n }) => `${n} ${'x'.repeat(size)}`)];
const isSummary = (request) => request.tools.length === 0;

describe('compaction', () => {
  it('comes only near the limit, and keeps the goal, the pinned text and the todo list word for word', async () => {
    const steps = [
      { ...TODOS, usage: { input: 80_000 } },
      { ...call('dump', { size: 20_000 }), usage: { input: 70_000 } },
      {
        ...call('dump', { n: 'last' }),
        usage: { input: 90_000 },
        replay: { origin: 'x', data: 'signature' },
      },
      'A summary that forgets everything.',
      'Done.',
    ];
    const { send, model, logged } = openConversation(steps, { tools, pinned: () => 'fps >= 30 for 60s' });
    await send('Make the camera hold 30 FPS.');
    expect(model.requests.map(isSummary)).to.deep.equal([false, false, false, true, false]);
    const [handOver, reply, result] = model.requests[4].messages;
    for (const kept of [
      'Make the camera hold 30 FPS.',
      'fps >= 30 for 60s',
      'profile the resize',
      'forgets everything',
    ]) {
      expect(handOver.text).to.include(kept);
    }
    expect(reply.replay).to.deep.equal({ origin: 'x', data: 'signature' });
    expect(result.text).to.match(/^last/);
    expect(logged('spent')).to.have.length(1);
  });

  it('follows an overflow, also one of the summary itself, and gives up where nothing helps', async () => {
    const dumps = Array.from({ length: 20 }, (_, n) => call('dump', { size: 5000, n }));
    const mended = openConversation([...dumps, OVERFLOW, OVERFLOW, 'Summary.', 'Done.'], { tools });
    expect((await mended.send()).text).to.equal('Done.');
    const [first, second] = mended.model.requests
      .filter(isSummary)
      .map(({ messages }) => messages[0].text.length);
    expect(second).to.be.below(first * 0.6);

    const hopeless = openConversation(
      [call('dump'), ...Array(20).fill((request) => (isSummary(request) ? 'Summary.' : OVERFLOW))],
      { tools },
    );
    expect(await rejection(hopeless.send())).to.equal(OVERFLOW);
    expect(hopeless.model.script).to.not.be.empty;
  });

  it('does not answer a summary in place of a first prompt that is too long', async () => {
    const { send, model } = openConversation([OVERFLOW, 'Summary.', 'Done.']);
    expect(await rejection(send('x'.repeat(500_000)))).to.equal(OVERFLOW);
    expect(model.requests).to.have.length(1);
  });

  it('can be asked for, with a focus, and tells the hooks', async () => {
    const told: string[] = [];
    const hooks = {
      beforeCompaction: () => told.push('before'),
      afterCompaction: (summary) => told.push(summary),
    };
    const { send, conversation, model } = openConversation(['word '.repeat(5000), 'Summary.'], { hooks });
    await send();
    const before = conversation.context.used;
    await conversation.compact(NEVER.signal, 'the driver');
    expect(model.requests[1].messages[0].text).to.include('the driver');
    expect(conversation.context.used).to.be.below(before / 10);
    expect(told).to.deep.equal(['before', 'Summary.']);
  });

  it('never parts a call from its result, stays in the window, and rewrites nothing in between', async () => {
    const batches = fc.array(fc.array(fc.nat(9000), { minLength: 1, maxLength: 3 }), {
      minLength: 5,
      maxLength: 20,
    });
    const property = fc.asyncProperty(batches, async (sizes) => {
      const work = sizes.map((batch, n) => ({
        calls: batch.map((size) => ({ name: 'dump', input: { size, n } })),
      }));
      const step = (request) => (isSummary(request) ? 'Summary.' : (work.shift() ?? 'Done.'));
      const { send, model, run } = openConversation(Array(50).fill(step), { tools, window: 8000 });
      expect((await send()).text).to.equal('Done.');
      run.close();
      for (const [index, request] of model.requests.entries()) {
        const { messages } = request;
        const asked = messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id));
        expect(messages.flatMap(({ callId }) => callId ?? [])).to.deep.equal(asked);
        expect(JSON.stringify(request).length / 4).to.be.below(8000);
        const previous = model.requests[index - 1];
        if (!previous || isSummary(previous) || isSummary(request)) continue;
        expect(messages.slice(0, previous.messages.length)).to.deep.equal(previous.messages);
      }
    });
    await fc.assert(property, { numRuns: 20 });
  });
});
