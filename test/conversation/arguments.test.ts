import { expect } from 'chai';
import { unknownArguments } from '../../host/conversation/arguments.ts';
import { openAgent } from '../../host/index.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { ClientCalls } from '../../host/app/mcp-client/calls.ts';
import { chatUser, NEVER } from '../support/chat.ts';
import { referenceEntry } from '../support/mcp.ts';
import { call, startModel } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';

/** An agent of the SDK with one tool of the program's own, which the model calls once. */
async function callOwnTool(name, input, options = {}) {
  const model = await startModel([call(name, input), 'Done.']);
  const inputs: unknown[] = [];
  const schema = { type: 'object', properties: { speed: { type: 'number' } } };
  const tools = [{ name, description: 'Drives.', input: schema, run: (given) => String(inputs.push(given)) }];
  const connection = { baseUrl: model.url, model: 'scripted', apiKey: model.env.MOSS_API_KEY };
  const agent = await openAgent({
    workspace: scratch(),
    ...connection,
    plugins: [{ name: 'p', tools }],
    ...options,
  });
  await agent.chat('Go.');
  return { inputs, result: model.requests[1].messages.at(-1).content };
}

describe('an argument that a tool does not take', () => {
  it("is refused by moss's own tools and by an MCP server's, at any depth", async () => {
    const edit = { path: 'a', old_string: 'old', new_string: 'new', device: 'b' };
    const user = await chatUser(
      [
        call('exec', { command: 'touch made', device: 'b' }),
        call('write_file', { path: 'made', content: '', device: 'b' }),
        call('read_file', { path: 'a' }),
        call('multi_edit', { edits: [edit] }),
        call('call_tool', { name: 'job_start', input: { command: 'touch made' }, device: 'b' }),
        call('call_tool', { name: 'mcp__ref__echo', input: { message: 'ping', device: 'b' } }),
        'Done.',
      ],
      { a: 'old' },
    );
    const { command, args } = referenceEntry();
    await user.moss(['mcp', 'add', 'ref', '--', command, ...args]);
    await user.ask('Go.');
    const refused = user.results().map((text) => /Nothing ran.\nIt has no argument "(.*?)"/.exec(text)?.[1]);
    expect(refused).to.deep.equal(['device', 'device', undefined, 'edits.0.device', 'device', 'device']);
    expect({ made: user.read('made'), a: user.read('a') }).to.deep.equal({ made: undefined, a: 'old' });
  });

  it("is refused by a program's tool, and by those that moss serves", async () => {
    const { inputs, result } = await callOwnTool('drive', { sped: 1 });
    expect(result).to.include('no argument "sped". Did you mean "speed"?');
    expect(inputs).to.deep.equal([]);
    const visit = new ClientCalls({ policy: createPolicy({ workspace: scratch() }) });
    const { text } = await visit.call('run_list', { kind: 'check' }, NEVER.signal, () => {});
    await visit.close();
    expect(text).to.include('no argument "kind"');
  });

  it('is told from one that the schema leaves room for', () => {
    const point = { properties: { x: {} } };
    const schema = {
      $defs: { point },
      properties: {
        at: { $ref: '#/$defs/point' },
        env: { type: 'object' },
        more: { ...point, additionalProperties: {} },
      },
      anyOf: [{ properties: { a: {} } }, { properties: { b: {} } }],
    };
    expect(unknownArguments(schema, { at: { x: 1 }, env: { A: 1 }, more: { y: 1 }, b: 1 })).to.equal(
      undefined,
    );
    expect(unknownArguments(schema, { at: { y: 1 }, constructor: 1 })).to.match(/"at.y"[^]*"constructor"/);
  });
});

describe('a slip whose meaning is plain', () => {
  it('is mended before the rules see the call, and nothing is dropped', async () => {
    const edits = JSON.stringify([{ filePath: 'a', old_str: 'two', newString: '2', replace_all: 'False' }]);
    const user = await chatUser(
      [
        call('Read', { file_path: 'a', offset: '2', limit: null }),
        call('call_tool', { name: 'multi_edit', arguments: JSON.stringify({ edits }) }),
        call('bash', { cmd: 'touch made', timeout: '14' }),
        call('shell', { cmd: 'touch denied' }),
        call('LS', {}),
        call('exec', { command: 'touch one', cmd: 'touch other' }),
        call('read_file', { path: 'a', offset: '2nd' }),
        'Done.',
      ],
      { a: 'one\ntwo\n' },
    );
    await user.moss(['-p', 'Go.', '--deny', 'exec(touch denied)', '--deny', 'LS']);
    const [read, , , denied, listed, twice, unclear] = user.results();
    expect(read).to.equal('2\ttwo');
    expect(['a', 'made', 'denied', 'one'].map(user.read)).to.deep.equal([
      'one\n2\n',
      '',
      undefined,
      undefined,
    ]);
    expect(denied).to.include('exec(touch denied)');
    expect(listed).to.include('LS');
    expect(twice).to.include('no argument "cmd"');
    expect(unclear).to.include('Nothing ran');
  });
});

describe("a program's own answer to an approval", () => {
  const withAnswer = (approve) => ({
    permissionMode: 'manual',
    user: { approve, answer: async () => undefined },
  });

  it('is a no unless it is "once" or "always"', async () => {
    for (const answer of [false, 'deny', { answer: 'no' }]) {
      const { inputs } = await callOwnTool(
        'drive',
        {},
        withAnswer(async () => answer),
      );
      expect(inputs).to.deep.equal([]);
    }
  });

  it('is offered no "always" whose rule would cover other tools', async () => {
    const offers: string[][] = [];
    const options = withAnswer(async ({ always }) => (offers.push(always), { answer: 'once' }));
    for (const name of ['bash', 'drive']) await callOwnTool(name, {}, options);
    expect(offers).to.deep.equal([[], ['drive']]);
  });
});
