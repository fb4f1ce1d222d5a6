import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { rejection, scriptedModel } from '../support/in-process-model.ts';
import { chunk, DONE } from '../support/model-events.ts';
import { startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';

const ONCE = { retry: { max: 0 } };
const quota = (message) => ({ status: 429, body: { error: { code: 'insufficient_quota', message } } });
const saying = (text) => ({ messages: [{ role: 'user', text }] });

const KINDS: [string, object, string][] = [
  [
    "Qwen's throttle",
    quota(
      'You exceeded your current quota. See https://help.aliyun.com/zh/model-studio/error-code#token-limit',
    ),
    'rate_limit',
  ],
  ["Qwen's spent free quota", quota('Free allocated quota exceeded.'), 'balance'],
  [
    "Kimi's empty account",
    { status: 429, body: { error: { type: 'exceeded_current_quota_error', message: 'x' } } },
    'balance',
  ],
  [
    "Gemini's bad key",
    { status: 400, body: [{ error: { message: 'Please pass a valid API key' } }] },
    'auth',
  ],
];

const OVERFLOWS: [unknown, number][] = [
  [
    { message: "You passed 9000 input tokens. However, the model's context length is only 8192 tokens" },
    8192,
  ],
  [{ message: "The input (9000 tokens) is longer than the model's context length (8192 tokens)." }, 8192],
  [
    { error: 'The number of tokens to keep from the initial prompt is greater than the context length' },
    128_000,
  ],
  [{ message: 'Your request exceeded model token limit: 262144' }, 262_144],
  [
    [
      {
        error: {
          message: 'The input token count (40000) exceeds the maximum number of tokens allowed (32768).',
        },
      },
    ],
    32_768,
  ],
  [
    { message: 'request (9615 tokens) exceeds the available context size (8192 tokens), try increasing it' },
    8192,
  ],
];

describe('servers as they answer', () => {
  for (const [what, answer, kind] of KINDS) {
    it(`takes ${what} for ${kind}`, async () => {
      const { ask } = await scriptedModel([answer], ONCE);
      expect((await rejection(ask())).kind).to.equal(kind);
    });
  }

  it('knows each wording of an overflow, and learns the limit that it names', async () => {
    for (const [body, window] of OVERFLOWS) {
      const { ask, model } = await scriptedModel([{ status: 400, body }]);
      const { kind, message } = await rejection(ask());
      expect({ kind, window: model.contextWindow }, message).to.deep.equal({ kind: 'overflow', window });
      expect(message).not.to.include('{');
    }
  });

  it('shows the error behind OpenRouter, and waits as long as Gemini asks', async () => {
    const raw = JSON.stringify({ error: { message: 'tools.0: bad schema' } });
    const { ask } = await scriptedModel(
      [
        { status: 400, body: { error: { message: 'Provider returned error', metadata: { raw } } } },
        { status: 429, headers: {}, body: [{ error: { message: 'x', details: [{ retryDelay: '59s' }] } }] },
      ],
      ONCE,
    );
    expect((await rejection(ask())).message).to.include('Provider returned error: tools.0: bad schema');
    expect((await rejection(ask())).retryAfterMs).to.equal(59_000);
  });

  it('asks again at once, and without a warning, where a kept connection was closed', async () => {
    const hangUp = { respond: (response) => response.socket.destroy() };
    const { ask, events } = await scriptedModel(['One', hangUp, 'Two'], ONCE);
    await ask();
    expect((await ask()).message.text).to.equal('Two');
    expect(events.filter(({ type }) => type === 'retry')).to.deep.equal([]);
  });

  it('leaves out the bounds that llama.cpp can make no grammar for', async () => {
    const { ask, server } = await scriptedModel(['Done']);
    const properties = { maxLength: { type: 'string', minLength: 1, maxLength: 4000 } };
    await ask({ tools: [{ name: 'a', description: '', parameters: { type: 'object', properties } }] });
    expect(server.requests[0].tools[0].function.parameters.properties).to.deep.equal({
      maxLength: { type: 'string', minLength: 1 },
    });
  });
});

describe('a prompt that the server cut', () => {
  const read = (input) => ({ text: 'Done', usage: { input, output: 1 } });
  const LOADED = { models: [{ name: 'scripted:latest', context_length: 4096 }] };
  const ollamaRead = (prompt_tokens, content = 'Done') => ({
    events: [
      { ...chunk({ content }, 'stop'), system_fingerprint: 'fp_ollama', usage: { prompt_tokens } },
      DONE,
    ],
  });

  it('does not end as Completed', async () => {
    const model = await startModel([], { otherwise: read(4096) });
    const { code, all } = await newUser({}, model.env).moss(['-p', 'word '.repeat(9000)]);
    expect(code).to.equal(6);
    expect(all).to.include('it read only 4096 tokens of the prompt');
  });

  it('is not seen where few tokens hold many bytes', async () => {
    const { ask } = await scriptedModel([read(4096)]);
    expect((await ask(saying(`a${' '.repeat(200)}`.repeat(2000)))).stop).to.equal('end');
  });

  it("is seen in Ollama's count, whatever size was set, and its own size is taken", async () => {
    const { ask, model, server } = await scriptedModel([ollamaRead(1300), ollamaRead(1300)], {
      contextWindow: 32_768,
    });
    server.pages['/api/ps'] = LOADED;
    expect((await ask(saying('word '.repeat(1000)))).stop).to.equal('end');
    expect(model.contextWindow).to.equal(4096);
    const error = await rejection(ask(saying('word '.repeat(3000))));
    expect(error.kind).to.equal('overflow');
    expect(error.next).to.include('OLLAMA_CONTEXT_LENGTH');
  });

  it('is seen where a conversation has grown and the count has not', async () => {
    const { ask, server } = await scriptedModel([ollamaRead(3000), ollamaRead(3100)]);
    server.pages['/api/ps'] = LOADED;
    const { messages } = saying('word '.repeat(1000));
    const { message } = await ask({ messages });
    const grown = [...messages, message, ...saying('1234567 '.repeat(300)).messages];
    expect((await rejection(ask({ messages: grown }))).kind).to.equal('overflow');
  });

  it('is asked again after a compaction, where a resumed conversation turns out too long for Ollama', async () => {
    const model = await startModel([
      ollamaRead(3900),
      ollamaRead(3900, 'From a part'),
      'A summary',
      'From all',
    ]);
    model.pages['/api/ps'] = LOADED;
    const user = newUser({}, model.env);
    await user.moss(['-p', 'first']);
    expect((await user.json(['-c', '-p', 'second'])).value.result).to.equal('From all');
  });
});

describe("Claude Code's readers", () => {
  it('may pass --verbose, and find the fields that they demand', async () => {
    const model = await startModel([() => sleep(50, { text: 'Done', reasoning: 'Why' })]);
    const flags = ['-p', 'hi', '--output-format', 'stream-json', '--verbose'];
    const { stdout } = await newUser({}, model.env).moss(flags);
    const [, reply, result] = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(reply.message.content[0]).to.deep.equal({ type: 'thinking', thinking: 'Why', signature: '' });
    expect(result.duration_api_ms).to.be.within(45, result.duration_ms);
  });
});
