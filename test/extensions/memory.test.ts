import { once } from 'node:events';
import { readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { workspaceMemory } from '../../host/extensions/memory/folder.ts';
import { findAlike, mergedText } from '../../host/extensions/memory/merge.ts';
import { rankByWords } from '../../host/extensions/memory/search.ts';
import { chatUser, textAt } from '../support/chat.ts';
import { trustedAgent } from '../support/extensions.ts';
import { call } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const NOTES = [
  '摄像头在 /dev/video8，帧率上限是30',
  '电机驱动板的串口波特率是921600',
  '部署之前先停止导航服务',
  'The build needs cross-compiling with the aarch64 toolchain',
  'Flashing the board wipes /userdata',
];
const memories = (texts) => texts.map((text, id) => ({ id: String(id), text }));
const asFiles = (texts) => Object.fromEntries(texts.map((text, id) => [`.moss/memory/${id}.md`, text]));

describe('memory', () => {
  it('keeps what the user asks, and nothing else, for later conversations', async () => {
    const user = await chatUser([
      call('write_file', { path: '.moss/memory/own.md', content: 'x' }),
      'Noted.',
    ]);
    const [first, , empty] = await Promise.all([
      user.json(['remember', 'The camera', 'is /dev/video8']),
      user.moss(['remember', '--user'], { input: `\ufeff用中文回答\r\nkey ${user.env.MOSS_API_KEY}\r\n` }),
      user.moss(['remember', ' ']),
    ]);
    expect(empty.code).to.equal(2);
    expect(user.read('.moss/memory/MEMORY.md')).to.include(
      `${first.value.id}.md>) The camera is /dev/video8`,
    );
    await user.ask('Remember that I like tabs.');
    expect(user.model.requests[0].messages[0].content)
      .to.include('用中文回答')
      .and.include('The camera is /dev/video8');
    expect((await user.moss(['memory', 'forget', first.value.id])).stdout).to.include('/dev/video8');
    expect((await user.json(['memory'])).value.memories.map(({ scope, text }) => [scope, text])).to.eql([
      ['user', '用中文回答\nkey [secret]'],
    ]);
  });

  it('gives back each text as it was given, once', async () => {
    const store = workspaceMemory(scratch());
    const texts = ['---\nname: x\n---\nbody', '# Title\n\n- a', '---', '中文'];
    for (const text of [...texts, ...texts]) await store.add(text);
    expect((await store.list()).map(({ text }) => text)).to.have.members(texts);
  });

  it("overwrites no person's edit or index, no newer format, and nothing outside the workspace", async () => {
    const workspace = scratch({ '.moss/memory/MEMORY.md': 'My own index' });
    const store = workspaceMemory(workspace);
    const { id } = await store.add('First');
    writeFiles(workspace, { [`.moss/memory/${id}.md`]: 'Edited' });
    await store.add('First');
    expect((await store.list()).map(({ text }) => text)).to.have.members(['My own index', 'Edited', 'First']);
    writeFiles(workspace, { '.moss/memory/MEMORY.md': '<!-- moss memory, format 2 -->' });
    expect(await store.add('x').catch(String)).to.include('format version 2');
    const [linked, outside] = [scratch({ '.moss/x': '' }), scratch()];
    symlinkSync(outside, join(linked, '.moss/memory'));
    expect(await workspaceMemory(linked).add('x').catch(String)).to.include('leads out');
    expect(readdirSync(outside)).to.eql([]);
  });

  it('ranks Chinese, English and mixed queries', () => {
    const best = (query) => rankByWords(memories(NOTES), query)[0]?.id;
    const queries = [
      '摄像头的帧率是多少',
      '串口波特率',
      '怎么部署？',
      'how is it compiled',
      'flash boards',
      'ＶＩＤＥＯ８在哪',
      'the weather',
    ];
    expect(queries.map(best)).to.eql(['0', '1', '2', '3', '4', '0', undefined]);
  });

  it('sends only the fitting ones once there are many, and lets the model search the rest', async () => {
    const filler = Array.from({ length: 40 }, (_, index) => `Filler ${index} ${'words '.repeat(20)}`);
    const user = await trustedAgent([call('recall', { query: 'flash' }), 'Done.'], {
      files: asFiles([...NOTES, ...filler]),
    });
    await user.ask('串口连不上');
    expect(JSON.stringify(user.model.requests[0]))
      .to.include('921600')
      .and.not.match(/Filler|userdata/);
    expect(user.results()).to.eql([`- ${NOTES[4]}`]);
  });

  it('merges only on request', async () => {
    const texts = ['The camera is /dev/video8', 'The MIPI camera is /dev/video8', NOTES[1]];
    const user = newUser(asFiles(texts));
    expect((await user.moss(['memory', 'merge'])).stdout).to.match(/^moss memory merge 0 1\n/);
    expect(textAt(user.workspace, '.moss/memory/0.md')).to.equal(texts[0]);
    await user.moss(['memory', 'merge', '0', '1']);
    expect((await workspaceMemory(user.workspace).list()).map(({ text }) => text)).to.have.members([
      `${texts[0]}\n${texts[1]}`,
      texts[2],
    ]);
    expect(findAlike(memories(NOTES))).to.eql([]);
  });

  it('loses no text in a merge', () => {
    const text = fc
      .array(fc.constantFrom('a', 'b', 'a b', 'not a'), { minLength: 1 })
      .map((lines) => lines.join('\n'));
    fc.assert(
      fc.property(fc.array(text), (texts) =>
        texts.every((one) => `\n${mergedText(memories(texts))}\n`.includes(`\n${one}\n`)),
      ),
      { seed: 1 },
    );
  });

  it('recalls by meaning through an embeddings endpoint, sends each text once, and does without it', async () => {
    const received: any[] = [];
    async function serve(request, response) {
      const { input, model } = JSON.parse(Buffer.concat(await request.toArray()).toString());
      received.push({ url: request.url, key: request.headers.authorization, model, input });
      const data = input.map((text, index) => ({
        index,
        embedding: /摄像头|camera/.test(text) ? [1, 0.1] : [0.1, 1],
      }));
      response
        .writeHead(input[0] === 'wipes' ? 500 : 200)
        .end(JSON.stringify(input[0] === 'wipes' ? {} : { data: data.reverse() }));
    }
    const server = createServer((request, response) => void serve(request, response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const profiles = {
        vectors: {
          baseUrl: `http://127.0.0.1:${(server.address() as any).port}/v1`,
          model: 'embedder',
          apiKey: 'sk-vectors-0123456789',
        },
      };
      const user = newUser(asFiles(NOTES));
      writeFiles(user.env.MOSS_CONFIG_DIR, {
        'config.json': JSON.stringify({ profiles, memory: { embeddingModel: 'vectors' } }),
      });
      const found = await user.json(['memory', 'search', 'camera']);
      expect(found.value.memories[0].text, found.all).to.equal(NOTES[0]);
      const failed = await user.json(['memory', 'search', 'wipes']);
      expect(failed.stderr).to.include('by words alone').and.include('HTTP 500');
      expect(failed.value.memories.map(({ text }) => text)).to.eql([NOTES[4]]);
      expect(received[0]).to.include({
        url: '/v1/embeddings',
        key: 'Bearer sk-vectors-0123456789',
        model: 'embedder',
      });
      expect(received.map(({ input }) => input)).to.eql([['camera', ...NOTES], ['wipes']]);
    } finally {
      server.close();
    }
  });
});
