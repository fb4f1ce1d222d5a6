import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { HELLO, scriptedModel } from '../support/in-process-model.ts';
import { chunk, DONE, eventsFor } from '../support/model-events.ts';
import { call, httpError, startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';

const CLAUDE = { provider: 'anthropic', model: 'claude-sonnet-5-5' };
const BOUND =
  'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
const user = (text) => ({ role: 'user', text });
const resultOf = ({ toolCalls }) => ({
  role: 'tool',
  callId: toolCalls[0].id,
  name: 'exec',
  text: 'ok',
  isError: false,
});
const thoughts = ({ messages }) =>
  messages.flatMap(({ content }) =>
    content.filter(({ type }) => type === 'thinking').map(({ thinking }) => thinking),
  );

function signatureFor({ system, tools }, messages) {
  const prefix = JSON.stringify([system, tools, messages], (key, value) =>
    key === 'cache_control' ? undefined : value,
  );
  return createHash('sha256').update(prefix).digest('hex');
}

/** Signs each thought with all that came before it, and refuses one that comes back after anything else. */
function strictClaude(thought: string) {
  return (body) => {
    const isSound = body.messages.every(({ content }, index) =>
      content.every(
        ({ signature }) => !signature || signature === signatureFor(body, body.messages.slice(0, index)),
      ),
    );
    if (!isSound) return httpError(400, BOUND);
    const events: any[] = eventsFor('/v1/messages', { text: 'Done.', reasoning: thought }, 1).flat();
    events.find(({ delta }) => delta?.signature).delta.signature = signatureFor(body, body.messages);
    return { events };
  };
}

describe('opaque reasoning', () => {
  it('goes back to Claude across a resume, and is left out once AGENTS.md has changed', async () => {
    const model = await startModel(['one', 'two', 'three', 'four'].map(strictClaude));
    const { moss, workspace } = newUser(
      {},
      { ...model.env, MOSS_PROVIDER: CLAUDE.provider, MOSS_MODEL: CLAUDE.model },
    );
    const codes = [(await moss(['-p', 'a'])).code, (await moss(['-c', '-p', 'b'])).code];
    writeFileSync(join(workspace, 'AGENTS.md'), 'Use tabs.');
    codes.push((await moss(['-c', '-p', 'c'])).code, (await moss(['-c', '-p', 'd'])).code);
    expect(codes).to.deep.equal([0, 0, 0, 0]);
    expect(model.requests.map(thoughts)).to.deep.equal([[], ['one'], [], ['three']]);
  });

  for (const [what, change] of Object.entries({
    'other tools': (messages) => ({ messages, tools: [{ name: 'a', description: 'b', parameters: {} }] }),
    'a compaction': ([, ...rest]) => ({ messages: [user('A summary'), ...rest] }),
    'a store that kept no prefix': ([first, reply, last]) => ({
      messages: [first, { ...reply, replay: { ...reply.replay, prefix: undefined } }, last],
    }),
  })) {
    it(`is left out for Claude after ${what}`, async () => {
      const { ask, server } = await scriptedModel(['one', 'two'].map(strictClaude), CLAUDE);
      await ask(change([...HELLO.messages, (await ask()).message, user('More')]));
      expect(server.requests.map(thoughts)).to.deep.equal([[], []]);
    });
  }

  it('stays after a compaction for a Claude that does not bind it', async () => {
    const config = { ...CLAUDE, model: 'claude-haiku-4-5' };
    const { ask, server } = await scriptedModel([{ ...call('exec'), reasoning: 'Why' }, 'Done'], config);
    const { message } = await ask();
    await ask({ messages: [user('A summary'), message, resultOf(message)] });
    expect(thoughts(server.requests[1])).to.deep.equal(['Why']);
  });

  it('is dropped for good once refused, and later reasoning still goes back', async () => {
    const steps = ['one', 'unused', 'two', 'three'].map(strictClaude);
    const { ask, server, events } = await scriptedModel(steps, { ...CLAUDE, model: 'a-gateway-alias' });
    const messages = [...HELLO.messages, (await ask()).message, user('More')];
    messages.push((await ask({ system: 'Changed', messages })).message, user('Again'));
    await ask({ system: 'Changed', messages });
    expect(server.requests.map(thoughts)).to.deep.equal([[], ['one'], [], ['two']]);
    expect(events.filter(({ type }) => type === 'cure')).to.have.length(1);
  });

  it("keeps Gemini's signature after a compaction, and stands in for one on another model's call", async () => {
    const extra_content = { google: { thought_signature: 'opaque' } };
    const signed = { id: 'g', function: { name: 'exec', arguments: '{}' }, extra_content };
    const steps = [{ events: [chunk({ tool_calls: [signed] }, 'stop'), DONE] }, 'Done'];
    const { ask, server } = await scriptedModel(steps, { provider: 'gemini' });
    const { message } = await ask();
    const foreign = { role: 'assistant', text: '', toolCalls: [{ id: 'f', name: 'exec', arguments: '{}' }] };
    await ask({ messages: [user('A summary'), foreign, resultOf(foreign), message, resultOf(message)] });
    const calls = server.requests[1].messages.flatMap(({ tool_calls }) => tool_calls ?? []);
    expect(calls.map((sent) => sent.extra_content.google.thought_signature)).to.deep.equal([
      'skip_thought_signature_validator',
      'opaque',
    ]);
  });

  it("puts OpenRouter's reasoning_details together, and sends them back", async () => {
    const text = { type: 'reasoning.text', index: 0, format: 'anthropic-claude-v1' };
    const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'sealed' };
    const pieces = [
      { ...text, text: 'Be' },
      { ...text, text: 'cause' },
      { ...text, signature: 'signed' },
      encrypted,
    ];
    const events = [
      ...pieces.map((piece) => chunk({ reasoning_details: [piece] })),
      chunk({ content: 'Hi' }, 'stop'),
      DONE,
    ];
    const config = { provider: 'openrouter', model: 'anthropic/claude-sonnet-5.5' };
    const { ask, server } = await scriptedModel([{ events }, 'Done', 'Done'], config);
    const messages = [...HELLO.messages, (await ask()).message, user('More')];
    await ask({ messages });
    await ask({ messages, system: 'Changed' });
    expect(server.requests.slice(1).map((body) => body.messages[2].reasoning_details)).to.deep.equal([
      [{ ...text, text: 'Because', signature: 'signed' }, encrypted],
      undefined,
    ]);
  });
});
