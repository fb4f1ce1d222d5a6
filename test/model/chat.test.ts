import { expect } from 'chai';
import fc from 'fast-check';
import { addFragment } from '../../host/model/chat/calls.ts';
import { HELLO, rejection, scriptedModel } from '../support/in-process-model.ts';
import { chunk, DONE } from '../support/model-events.ts';
import { call } from '../support/model.ts';

const fragment = (index, id, name, json) => ({ index, id, function: { name, arguments: json } });
const _ = undefined;
const [READ, EXEC] = [
  ['read_file', '{"path":"a"}'],
  ['exec', '{"command":"ls"}'],
];

const QUIRKS = {
  'no index': [
    fragment(_, 'a', 'read_file', '{"path"'),
    fragment(_, _, _, ':"a"}'),
    fragment(_, 'b', ...EXEC),
  ],
  'every call at index 0': [
    fragment(0, 'a', ...READ),
    fragment(0, 'b', 'exec', '{"command"'),
    fragment(0, _, _, ':"ls"}'),
  ],
  'an empty id on continuations': [
    fragment(0, 'a', 'read_file', ''),
    fragment(0, '', '', READ[1]),
    fragment(1, 'b', ...EXEC),
    fragment(1, '', null, null),
  ],
  'no id at all': [fragment(0, _, ...READ), fragment(1, _, ...EXEC)],
  'neither id nor index': [fragment(_, _, ...READ), fragment(_, _, ...EXEC)],
  'the name and id repeated': [
    fragment(0, 'a', 'read_file', '{"path"'),
    fragment(0, 'a', 'read_file', ':"a"}'),
    fragment(0, 'a', 'read_file', ''),
    fragment(1, 'b', ...EXEC),
  ],
  'one id for every call': [fragment(0, 'a', ...READ), fragment(1, 'a', ...EXEC)],
  'arguments as an object': [
    fragment(0, 'a', 'read_file', { path: 'a' }),
    fragment(1, 'b', 'exec', { command: 'ls' }),
  ],
  'calls interleaved': [
    fragment(0, 'a', 'read_file', '{"path"'),
    fragment(1, 'b', 'exec', '{"command"'),
    fragment(0, _, _, ':"a"}'),
    fragment(1, _, _, ':"ls"}'),
  ],
  'the name after the id': [fragment(0, 'a', _, _), fragment(0, _, ...READ), fragment(1, 'b', ...EXEC)],
};

async function replyTo(events, config = {}) {
  const { ask } = await scriptedModel([{ events }], { retry: { max: 0 }, ...config });
  return ask();
}

const calling = (fragments, reason = 'tool_calls') => [
  ...fragments.map((each) => chunk({ tool_calls: [each] })),
  chunk({}, reason),
  DONE,
];

describe('Chat Completions streams, as real servers send them', () => {
  for (const [quirk, fragments] of Object.entries(QUIRKS)) {
    it(`reads two calls with ${quirk}`, async () => {
      const { toolCalls } = (await replyTo(calling(fragments))).message;
      expect(toolCalls.map((each) => [each.name, each.arguments])).to.deep.equal([READ, EXEC]);
      expect(new Set(toolCalls.map((each) => each.id).filter(Boolean)).size).to.equal(2);
    });
  }

  it('puts any calls together again, however they are cut and labelled', () => {
    const calls = fc.array(
      fc.tuple(
        fc.constantFrom('exec', 'read_file'),
        fc.dictionary(fc.string(), fc.jsonValue()),
        fc.integer({ min: 1, max: 9 }),
      ),
      { maxLength: 4 },
    );
    fc.assert(
      fc.property(
        calls,
        fc.constantFrom('own', 'zero', 'none'),
        fc.constantFrom('once', 'always', 'never'),
        fc.boolean(),
        (given, indices, ids, repeatsName) => {
          const built: any[] = [];
          for (const [at, [name, input, size]] of given.entries()) {
            for (const [part, json] of JSON.stringify(input)
              .match(new RegExp(`[^]{1,${size}}`, 'g'))!
              .entries()) {
              const id = ids === 'always' || (ids === 'once' && part === 0) ? `id${at}` : '';
              addFragment(
                built,
                fragment(
                  { own: at, zero: 0, none: _ }[indices],
                  id,
                  part === 0 || repeatsName ? name : _,
                  json,
                ),
              );
            }
          }
          expect(built.map((each) => [each.name, each.arguments])).to.deep.equal(
            given.map(([name, input]) => [name, JSON.stringify(input)]),
          );
        },
      ),
    );
  });

  it('takes a name with no arguments, and "stop" beside calls', async () => {
    const reply = await replyTo(calling([fragment(0, 'a', 'list', _)], 'stop'));
    expect(reply.stop).to.equal('tools');
    expect(reply.message.toolCalls).to.deep.equal([{ id: 'a', name: 'list', arguments: '{}' }]);
  });

  it('gives a new id to a call whose id an earlier turn used', async () => {
    const { ask } = await scriptedModel([{ calls: [{ name: 'exec', input: {}, id: 'call_0' }] }]);
    const earlier = [
      { role: 'assistant', text: '', toolCalls: [{ id: 'call_0', name: 'exec', arguments: '{}' }] },
      { role: 'tool', callId: 'call_0', name: 'exec', text: '', isError: false },
    ];
    expect((await ask({ messages: [...HELLO.messages, ...earlier] })).message.toolCalls[0].id).to.match(
      /^call_\w{24}$/,
    );
  });

  it('accepts a reply that ends in only one of finish_reason and [DONE], and none that has neither', async () => {
    const said = chunk({ content: 'Hi' });
    expect((await replyTo([said, DONE])).message.text).to.equal('Hi');
    expect((await replyTo([said, `data: ${JSON.stringify(chunk({}, 'stop'))}`])).message.text).to.equal('Hi');
    expect(
      (await rejection(replyTo([chunk({ tool_calls: [fragment(0, 'a', ...EXEC)] })]))).message,
    ).to.include('cut off');
  });

  it('takes half a call, or nothing, before a bare [DONE] for a reply that was cut off', async () => {
    for (const events of [[chunk({ tool_calls: [fragment(0, 'a', 'exec', '{"comm')] }), DONE], [DONE]]) {
      expect((await rejection(replyTo(events))).message).to.include('cut off');
    }
  });

  it('lets no later "stop" hide a reply that ended in "length" or was filtered', async () => {
    const asked = chunk({ tool_calls: [fragment(0, 'a', ...EXEC)] });
    for (const [reason, stop] of [
      ['length', 'length'],
      ['content_filter', 'refusal'],
    ]) {
      const reply = await replyTo([asked, chunk({}, reason), chunk({}, 'stop'), DONE]);
      expect([reply.stop, reply.message.toolCalls]).to.deep.equal([stop, []]);
    }
  });

  it("reads DeepSeek's cache hits, past comments, CRLF and a chunk with no choices", async () => {
    const usage = { prompt_tokens: 90, completion_tokens: 5, prompt_cache_hit_tokens: 64 };
    const events = [
      ': keep-alive\r\n\r\n',
      `data:${JSON.stringify(chunk({ content: 'Hi' }, 'stop'))}\r\n\r\n`,
      { choices: [], usage },
      DONE,
    ];
    expect((await replyTo(events)).usage).to.include({
      inputTokens: 90,
      outputTokens: 5,
      cacheReadTokens: 64,
    });
  });

  it('takes a count of zero for unknown', async () => {
    const reply = await replyTo([
      { ...chunk({ content: 'Hi' }, 'stop'), usage: { prompt_tokens: 0, completion_tokens: 0 } },
    ]);
    expect(reply.usage.inputTokens).to.equal(null);
  });

  it('sends `reasoning` and opaque `extra_content` back as they came, to that model only', async () => {
    const extra_content = { google: { thought_signature: 'opaque' } };
    const events = [
      chunk({ reasoning: 'Hmm' }),
      ...calling([{ ...fragment(0, 'a', ...EXEC), extra_content }]),
    ];
    const { ask, server } = await scriptedModel([{ events }, 'Done']);
    const stored = JSON.parse(JSON.stringify((await ask()).message));
    const messages = [
      ...HELLO.messages,
      stored,
      { role: 'tool', callId: 'a', name: 'exec', text: 'out', isError: false },
    ];
    await ask({ messages });
    expect(server.requests[1].messages[2]).to.deep.nested.include({
      reasoning: 'Hmm',
      'tool_calls[0].extra_content': extra_content,
    });
    const other = await scriptedModel(['Done']);
    await other.ask({ messages });
    expect(JSON.stringify(other.server.requests[0])).not.to.match(/opaque|Hmm/);
  });

  it('gives DeepSeek a reasoning_content on every earlier reply, even one that had none', async () => {
    const { ask, server } = await scriptedModel(['Done'], { provider: 'deepseek' });
    const said = (more) => [
      { role: 'assistant', text: 'A', toolCalls: [], ...more },
      { role: 'user', text: 'And?' },
    ];
    await ask({ messages: [...HELLO.messages, ...said({ reasoning: 'Why' }), ...said({})] });
    const replies = server.requests[0].messages.filter((message) => message.role === 'assistant');
    expect(replies.map((message) => message.reasoning_content)).to.deep.equal(['Why', '']);
  });

  it('returns its reasoning to GLM, and tells it not to clear it', async () => {
    const { ask, server } = await scriptedModel([{ ...call('exec'), reasoning: 'Why' }, 'Done'], {
      provider: 'glm',
    });
    await ask({ messages: [...HELLO.messages, (await ask()).message] });
    expect(server.requests[1]).to.nested.include({
      'thinking.clear_thinking': false,
      'messages[2].reasoning_content': 'Why',
    });
  });

  it('keeps the results of one reply together, and puts their images after them', async () => {
    const { ask, server } = await scriptedModel(['Seen'], { images: true });
    const toolCalls = ['a', 'b'].map((id) => ({ id, name: 'read_file', arguments: '{}' }));
    const images = [{ mediaType: 'image/png', base64: 'AA==' }];
    const results = toolCalls.map(({ id, name }) => ({
      role: 'tool',
      callId: id,
      name,
      text: '',
      images,
      isError: false,
    }));
    await ask({ messages: [...HELLO.messages, { role: 'assistant', text: '', toolCalls }, ...results] });
    const { messages } = server.requests[0];
    expect(messages.map((message) => message.role).join(' ')).to.equal(
      'system user assistant tool tool user',
    );
    expect(messages.at(-1).content.map((part) => part.type)).to.deep.equal([
      'text',
      'image_url',
      'image_url',
    ]);
  });
});
