import { expect } from 'chai';
import { HELLO, rejection, scriptedModel } from '../support/in-process-model.ts';
import { httpError } from '../support/model.ts';

const HISTORY = {
  tools: [{ name: 'exec', description: '', parameters: { type: 'object' } }],
  messages: [
    { role: 'user', text: 'Look', images: [{ mediaType: 'image/png', base64: 'AAAA' }] },
    { role: 'assistant', text: '', toolCalls: [{ id: 'a', name: 'exec', arguments: '{}' }] },
    { role: 'tool', callId: 'a', name: 'exec', text: 'ok', isError: false },
  ],
};

/** The refusal, the settings that earn it, and what in a request's JSON the server wants, or cannot bear. */
const REFUSALS: [string, object, { wants?: string; hates?: string }][] = [
  [
    'Function call is missing a thought_signature in functionCall parts.',
    {},
    { wants: 'skip_thought_signature' },
  ],
  [
    'thinking is enabled but reasoning_content is missing in assistant tool call message at index 2',
    {},
    { wants: '"reasoning_content":" "' },
  ],
  [
    'messages.2.reasoning_content: Extra inputs are not permitted',
    { provider: 'deepseek' },
    { hates: 'reasoning_content' },
  ],
  [
    'To turn thinking off on this model, send "thinking": {"type": "between_tools"}.',
    { provider: 'anthropic', thinking: 'off' },
    { wants: 'between_tools' },
  ],
  [
    '"thinking.type.disabled" is not supported for this model.',
    { provider: 'anthropic', thinking: 'off' },
    { wants: '"effort":"low"' },
  ],
  ['"say" does not support thinking', { thinking: 'high' }, { hates: 'reasoning_effort' }],
  [
    "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    { maxOutputTokens: 9 },
    { wants: '"max_completion_tokens":9' },
  ],
  [
    'max_tokens: 64000 > 8192, which is the maximum allowed',
    { provider: 'anthropic' },
    { wants: '"max_tokens":8192' },
  ],
  ['Unrecognized request argument supplied: stream_options', {}, { hates: 'stream_options' }],
  ['Unknown parameter: tool_stream', { provider: 'glm' }, { hates: 'tool_stream' }],
  ['image input is not supported', { images: true }, { hates: 'image_url' }],
];

describe('a refusal that a changed request cures', () => {
  for (const [refusal, config, { wants, hates }] of REFUSALS) {
    it(`is met once, and said: ${refusal}`, async () => {
      const judge = (body) => {
        const sent = JSON.stringify(body);
        return (wants ? sent.includes(wants) : !sent.includes(hates!)) ? 'Done' : httpError(400, refusal);
      };
      const { ask, server, events } = await scriptedModel([judge, judge, judge], config);
      await ask(HISTORY);
      await ask(HISTORY);
      expect(server.requests).to.have.length(3);
      expect(events.find(({ type }) => type === 'cure').reason).to.include(refusal);
    });
  }

  for (const refusal of [
    'messages.0.content.1.image.source.base64.data: At least one of the image dimensions exceed max allowed size',
    'The image data you provided does not represent a valid image.',
    'You uploaded an unsupported image.',
    'The request failed because the image format is not supported by the API.',
  ]) {
    it(`leaves out the images so far, and sends later ones: ${refusal}`, async () => {
      const judge = (body) => (JSON.stringify(body).includes('AAAA') ? httpError(400, refusal) : 'Done');
      const { ask, server } = await scriptedModel([judge, judge, judge], { images: true });
      await ask(HISTORY);
      const later = { role: 'user', text: 'And this', images: [{ mediaType: 'image/png', base64: 'BBBB' }] };
      await ask({ ...HISTORY, messages: [...HISTORY.messages, later] });
      expect(server.requests).to.have.length(3);
      expect(JSON.stringify(server.requests[2])).to.include('An image is left out').and.include('BBBB');
    });
  }

  it('stands where the change does not help, and the change is forgotten', async () => {
    const refusal = httpError(400, 'stream_options: something else is wrong');
    const { ask, server } = await scriptedModel([refusal, refusal, 'Done']);
    expect((await rejection(ask())).kind).to.equal('rejected');
    await ask(HELLO);
    expect(server.requests.map((body) => 'stream_options' in body)).to.deep.equal([true, false, true]);
  });
});
