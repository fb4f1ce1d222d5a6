import { expect } from 'chai';
import { isContextOverflow } from '../../host/model/failure.ts';
import { HELLO, rejection, scriptedModel, withSettings } from '../support/in-process-model.ts';
import { call, httpError, OVERFLOW } from '../support/model.ts';
import { waitFor } from '../support/wait.ts';

const FORMATS = [
  {
    provider: 'openai-compatible',
    path: '/v1/chat/completions',
    keyHeader: ['authorization', 'Bearer sk-own-0123456789'],
  },
  { provider: 'openai', path: '/v1/responses', keyHeader: ['authorization', 'Bearer sk-own-0123456789'] },
  { provider: 'anthropic', path: '/v1/messages', keyHeader: ['x-api-key', 'sk-own-0123456789'] },
];

const PICTURE = { mediaType: 'image/png', base64: 'cGljdHVyZQ==' };

function resultOf({ id, name }, more = {}) {
  return { role: 'tool', callId: id, name, text: 'result', isError: false, ...more };
}

for (const { provider, path, keyHeader } of FORMATS) {
  describe(`a model behind ${path}`, () => {
    const start = (steps, config = {}) => scriptedModel(steps, { provider, ...config });

    it('streams reasoning and text, and returns the calls and the usage', async () => {
      const calls = [
        { name: 'read_file', input: { path: '相机.py' }, id: 'a' },
        { name: 'exec', input: { command: 'ls' }, id: 'b' },
      ];
      const usage = { input: 1000, output: 50, cached: 800 };
      const { ask, events, server } = await start([
        { reasoning: 'Look first.', text: '好的 🙂', calls, usage },
      ]);
      const reply = await ask({
        tools: [{ name: 'exec', description: 'Runs.', parameters: { type: 'object' } }],
      });
      expect(reply).to.include({ model: 'scripted', stop: 'tools' });
      expect(reply.message).to.deep.include({
        text: '好的 🙂',
        reasoning: 'Look first.',
        toolCalls: calls.map(({ id, name, input }) => ({ id, name, arguments: JSON.stringify(input) })),
      });
      expect(reply.usage).to.deep.equal({
        inputTokens: 1000,
        outputTokens: 50,
        cacheReadTokens: 800,
        costUsd: null,
      });
      const streamed = (type) => events.filter((event) => event.type === type).map((event) => event.text);
      expect(streamed('text_delta')).to.deep.equal(['好的', ' 🙂']);
      expect(streamed('reasoning_delta').join('')).to.equal('Look first.');
      expect(server.received[0].path).to.equal(path);
      expect(JSON.stringify(server.requests[0])).to.include('Be brief.').and.include('Runs.');
    });

    it('prices a reply from pricing.models, and leaves unknown usage unknown', async () => {
      const pricing = { models: { scripted: { input: 2, output: 10, cacheRead: 0.5 } } };
      const usage = { input: 1_000_000, output: 100_000, cached: 600_000 };
      const { ask } = await start(
        [
          { text: 'a', usage },
          { text: 'b', usage: null },
        ],
        { pricing },
      );
      expect((await ask()).usage.costUsd).to.be.closeTo(0.8 + 0.3 + 1, 1e-9);
      expect(Object.values((await ask()).usage)).to.deep.equal([null, null, null, null]);
    });

    it('gives no call from a reply that ended at the output limit', async () => {
      const { ask } = await start([
        { ...call('exec', { command: 'rm -r build' }, 'Cleaning'), stop: 'length' },
      ]);
      const reply = await ask();
      expect(reply.stop).to.equal('length');
      expect(reply.message).to.deep.include({ text: 'Cleaning', toolCalls: [] });
    });

    it('asks again when the stream is cut or falls silent, and keeps nothing of the broken replies', async () => {
      const broken = call('exec', { command: 'half' }, 'Lost');
      const { ask, events } = await start([{ ...broken, fault: 'cut' }, 'Whole']);
      expect((await ask()).message).to.deep.include({ text: 'Whole', toolCalls: [] });
      expect(events.filter((event) => event.type === 'retry')).to.have.length(1);
      const silent = await start([{ ...broken, fault: 'hang' }], { retry: { idleTimeout: '100ms', max: 0 } });
      expect((await rejection(silent.ask())).message).to.include('sent nothing for 100ms');
    });

    it('stops in mid-stream with the reason of the signal, and does not ask again', async () => {
      const { ask, events, server } = await start([{ text: 'Start', fault: 'hang' }]);
      const controller = new AbortController();
      const failed = rejection(ask({}, controller.signal));
      await waitFor('the first text', () => events.length > 0);
      controller.abort();
      expect(await failed).to.equal(controller.signal.reason);
      expect(server.requests).to.have.length(1);
    });

    it('tells an overflow and a refused key from other failures', async () => {
      const { ask } = await start([OVERFLOW, httpError(401), httpError(400)]);
      expect(isContextOverflow(await rejection(ask()))).to.equal(true);
      expect((await rejection(ask())).exitCode).to.equal(4);
      expect(await rejection(ask())).to.include({ exitCode: 6, kind: 'rejected' });
    });

    it('hands over arguments that are not JSON, but never sends them back', async () => {
      const { ask, server } = await start([call('exec', '{"command": "oops'), 'Sorry']);
      const { message } = await ask();
      expect(message.toolCalls[0].arguments).to.equal('{"command": "oops');
      await ask({ messages: [...HELLO.messages, message, resultOf(message.toolCalls[0])] });
      expect(JSON.stringify(server.requests[1])).to.include(message.toolCalls[0].id).and.not.include('oops');
    });

    it('sends images only to a model that takes them', async () => {
      const asked = { id: 'a', name: 'read_file', arguments: '{}' };
      const messages = [
        { role: 'user', text: 'Look', images: [PICTURE] },
        { role: 'assistant', text: '', toolCalls: [asked] },
        resultOf(asked, { images: [PICTURE] }),
      ];
      for (const images of [true, false]) {
        const { ask, server } = await start(['Seen'], { images });
        await ask({ messages });
        const sent = JSON.stringify(server.requests[0]);
        expect(sent.split(PICTURE.base64)).to.have.length(images ? 3 : 1);
        expect(sent.includes('An image is left out')).to.equal(!images);
      }
    });

    it("sends its own key in one header, and nothing from the vendors' variables", async () => {
      const variables = {
        OPENAI_ORG_ID: 'foreign-org',
        OPENAI_PROJECT_ID: 'foreign-project',
        OPENAI_API_KEY: 'foreign-openai-key',
        OPENAI_CUSTOM_HEADERS: 'X-Team: foreign-header',
        ANTHROPIC_API_KEY: 'foreign-anthropic-key',
        ANTHROPIC_AUTH_TOKEN: 'foreign-token',
        ANTHROPIC_CUSTOM_HEADERS: 'X-Team: foreign-header',
      };
      const { ask, server } = await start(['Hi'], { apiKey: 'sk-own-0123456789' });
      const messages = [{ role: 'user', text: 'The file says sk-own-0123456789 and \ud83d.' }];
      await withSettings({}, variables, () => ask({ messages }));
      const { headers } = server.received[0];
      expect(headers[keyHeader[0]]).to.equal(keyHeader[1]);
      expect(JSON.stringify(headers)).not.to.match(/foreign|unused/);
      expect(JSON.stringify(server.requests[0])).to.include('The file says [secret] and \ufffd.');
    });
  });
}
