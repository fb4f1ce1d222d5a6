import { expect } from 'chai';
import { HELLO, scriptedModel } from '../support/in-process-model.ts';
import { call } from '../support/model.ts';

const LEVELS: [string, string, string | undefined, object][] = [
  ['openai-compatible', 'any', undefined, {}],
  ['openai-compatible', 'any', 'low', { reasoning_effort: 'low' }],
  ['deepseek', 'deepseek-flash', 'off', { thinking: { type: 'disabled' } }],
  ['deepseek', 'deepseek-flash', 'max', { thinking: { type: 'enabled' }, reasoning_effort: 'max' }],
  ['qwen', 'qwen-plus', 'off', { enable_thinking: false }],
  ['qwen', 'qwen-plus', 'low', { enable_thinking: true, thinking_budget: 2048 }],
  [
    'glm',
    'glm-5.3',
    'medium',
    { thinking: { type: 'enabled', clear_thinking: false }, reasoning_effort: 'high' },
  ],
  ['kimi', 'kimi-k3', 'medium', { reasoning_effort: 'high' }],
  ['kimi', 'kimi-k2.6', 'off', { thinking: { type: 'disabled' } }],
  ['openrouter', 'a/b', 'low', { reasoning: { effort: 'low' } }],
  ['anthropic', 'claude-sonnet-5-5', 'off', { thinking: { type: 'between_tools' } }],
  ['openai', 'gpt-5.4', 'high', { reasoning: { effort: 'high', summary: 'auto' } }],
  ['openai', 'gpt-4.1', 'high', {}],
  ['anthropic', 'claude-sonnet-5-5', undefined, {}],
  [
    'anthropic',
    'claude-opus-4-6',
    'low',
    { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: 'low' } },
  ],
  [
    'anthropic',
    'claude-haiku-4-5-20251001',
    'medium',
    { thinking: { type: 'enabled', budget_tokens: 8192 } },
  ],
];

/** Two turns, the first stored and read back as the ledger would. Gives both requests. */
async function twoTurns(config) {
  const { ask, server } = await scriptedModel(
    [{ ...call('exec', { command: 'ls' }, 'Looking'), reasoning: 'Why' }, 'Done'],
    config,
  );
  const message = JSON.parse(JSON.stringify((await ask()).message));
  const messages = [
    ...HELLO.messages,
    message,
    { role: 'tool', callId: message.toolCalls[0].id, name: 'exec', text: '', isError: true },
  ];
  await ask({ messages });
  return { requests: server.requests, messages };
}

describe('thinking and prompt caches', () => {
  for (const [provider, model, thinking, expected] of LEVELS) {
    it(`tells ${provider} (${model}) the level ${thinking ?? 'only if one is set'}`, async () => {
      const { ask, server } = await scriptedModel(['Hi'], { provider, model, thinking });
      await ask();
      const sent = Object.entries(server.requests[0]).filter(([name]) =>
        /thinking|reasoning|output_config/.test(name),
      );
      expect(Object.fromEntries(sent)).to.deep.equal(expected);
    });
  }

  it('stores nothing at OpenAI, returns the encrypted reasoning and keeps one cache key', async () => {
    const [first, second] = (await twoTurns({ provider: 'openai' })).requests;
    expect(second).to.deep.include({
      store: false,
      include: ['reasoning.encrypted_content'],
      prompt_cache_key: first.prompt_cache_key,
    });
    expect(first.prompt_cache_key).to.have.length(32);
    expect(second.input.map((item) => item.type ?? item.role)).to.deep.equal([
      'user',
      'reasoning',
      'assistant',
      'function_call',
      'function_call_output',
    ]);
    expect(second.input[1].encrypted_content).to.equal('sealed-1');
  });

  it('returns thinking blocks to Anthropic unchanged, and marks the prompt for its cache', async () => {
    const second = (await twoTurns({ provider: 'anthropic' })).requests[1];
    expect(second.messages[1].content).to.deep.equal([
      { type: 'thinking', thinking: 'Why', signature: 'signed-1' },
      { type: 'text', text: 'Looking' },
      { type: 'tool_use', id: 'call_1_0', name: 'exec', input: { command: 'ls' } },
    ]);
    const marked = [second.system[0], second.messages[0].content[0], second.messages[2].content[0]];
    for (const block of marked) expect(block.cache_control).to.deep.equal({ type: 'ephemeral' });
    expect(marked[2]).to.deep.include({ is_error: true, content: [{ type: 'text', text: '(empty)' }] });
  });

  it("carries a conversation to another provider without the first one's signatures", async () => {
    const { messages } = await twoTurns({ provider: 'anthropic' });
    for (const provider of ['openai', 'qwen', 'anthropic']) {
      const { ask, server } = await scriptedModel(['Done'], { provider });
      await ask({ messages });
      expect(JSON.stringify(server.requests[0])).to.include('Looking').and.not.include('signed-1');
    }
  });

  it('counts what Anthropic wrote to its cache in the prompt, at the price of a write', async () => {
    const usage = {
      input_tokens: 100_000,
      cache_creation_input_tokens: 400_000,
      cache_read_input_tokens: 500_000,
    };
    const events = [
      { type: 'message_start', message: { usage } },
      {
        type: 'message_delta',
        delta: { stop_reason: 'end_turn' },
        usage: { output_tokens: 1000, input_tokens: null },
      },
    ];
    const models = {
      'anthropic/scripted': { input: 1, output: 1000, cacheRead: 0.1, cacheWrite: 2 },
      scripted: { input: 9, output: 9 },
    };
    const { ask } = await scriptedModel([{ events }], { provider: 'anthropic', pricing: { models } });
    expect((await ask()).usage).to.deep.equal({
      inputTokens: 1_000_000,
      outputTokens: 1000,
      cacheReadTokens: 500_000,
      costUsd: 1.95,
    });
  });

  it('speaks Messages to Bedrock for Claude, and Chat Completions otherwise, with a bearer key', async () => {
    for (const [model, path] of [
      ['us.anthropic.claude-sonnet-5', '/v1/messages'],
      ['openai.gpt-oss-120b-1:0', '/v1/chat/completions'],
    ]) {
      const { ask, server } = await scriptedModel(['Hi'], {
        provider: 'bedrock',
        model,
        apiKey: 'bedrock-0123456789',
      });
      await ask();
      expect(server.received[0]).to.nested.include({
        path,
        'headers.authorization': 'Bearer bedrock-0123456789',
      });
    }
  });
});
