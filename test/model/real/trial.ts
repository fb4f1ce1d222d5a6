// The last build of moss against real model servers: `npm run test:servers`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { connectionOf } from '../../../host/config/connection.ts';
import { listModels } from '../../../host/model/catalog.ts';
import { connectModel } from '../../../host/model/create.ts';
import { newUser } from '../../support/moss.ts';
import { type Server, startLlama, startOllama } from './servers.ts';

const WINDOW = 4096;
const READS = '<tool_call>\n{"name": "read_file", "arguments": {"path": "note.txt"}}\n</tool_call>';
const STREAM = ['--output-format', 'stream-json', '--verbose'];

/** Each word is one token of the tiny model. */
const words = (count: number): string => 'go '.repeat(count);
const linesOf = (stdout: string): any[] =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const connectionTo = ({ env }: Server) =>
  connectionOf({ flags: {}, environment: env, dotenv: {}, workspace: {}, user: {} });

for (const [name, start] of Object.entries({ 'llama-server': startLlama, Ollama: startOllama })) {
  describe(name, () => {
    let talker: Server;
    let caller: Server;
    before(async () => {
      talker = await start('All done.', WINDOW);
      caller = await start(READS, 4 * WINDOW);
    });
    after(() => Promise.all([talker?.stop(), caller?.stop()]));

    it('streams an answer, with its token counts', async () => {
      const { value, all } = await newUser({}, talker.env).json(['-p', 'hello']);
      expect(value, all).to.include({ is_error: false, result: 'All done.' });
      expect(value.usage.inputTokens).to.be.within(500, WINDOW);
    });

    it('makes tool calls and reads their results, with no retry between the requests', async () => {
      const user = newUser({ 'note.txt': 'forty-two' }, caller.env);
      const lines = linesOf((await user.moss(['-p', 'read it', '--max-turns', '3', ...STREAM])).stdout);
      const results = lines
        .flatMap(({ message }) => message?.content ?? [])
        .filter(({ type }) => type === 'tool_result');
      expect(results.map(({ content }) => content.includes('forty-two'))).to.deep.equal([true, true, true]);
      expect(lines.filter(({ subtype }) => subtype === 'notice')).to.deep.equal([]);
    });

    it('takes a schema with large bounds', async () => {
      const parameters = { type: 'object', properties: { task: { type: 'string', maxLength: 4000 } } };
      const retry = { max: 0, firstDelayMs: 0, idleTimeoutMs: 60_000 };
      const { message } = await connectModel(connectionTo(talker), { retry, prices: new Map() }).reply({
        system: '',
        messages: [{ role: 'user', text: 'hello' }],
        tools: [{ name: 'propose', description: 'Proposes.', parameters }],
      });
      expect(message.text).to.equal('All done.');
      expect(talker.log()).not.to.include('failed to parse grammar');
    });

    it('answers when a model that cannot think is asked to', async () => {
      const { code, all } = await newUser({}, talker.env).moss(['-p', 'hello', '--thinking', 'high']);
      expect(code, all).to.equal(0);
    });

    it('fails a prompt that does not fit', async () => {
      const { code, all } = await newUser({}, talker.env).moss(['-p', words(9000)]);
      expect(code, all).to.equal(6);
      expect(all).to.include('too long');
    });

    it('compacts a resumed conversation that has outgrown the window', async () => {
      const user = newUser({}, talker.env);
      const lines: any[] = [];
      for (const flags of [[], ['-c'], ['-c'], ['-c']]) {
        const { code, stdout, all } = await user.moss([...flags, '-p', words(700), ...STREAM]);
        expect(code, all).to.equal(0);
        lines.push(...linesOf(stdout));
      }
      expect(lines.map(({ subtype }) => subtype)).to.include('compact_boundary');
    });

    it('lists its model', async () => {
      const offered = await listModels(connectionTo(talker));
      expect(offered.map(({ id }) => id.replace(':latest', ''))).to.deep.equal(['tiny']);
    });

    it('lets moss setup store the context size, if that is fixed when the server starts', async () => {
      const user = newUser();
      await user.moss(['setup', '--base-url', talker.env.MOSS_BASE_URL!, '--model', 'tiny', '--test']);
      const saved = JSON.parse(readFileSync(join(user.env.MOSS_CONFIG_DIR, 'config.json'), 'utf8'));
      expect(saved.contextWindow).to.equal(start === startLlama ? WINDOW : undefined);
    });
  });
}
