import { execSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { expect } from 'chai';
import fc from 'fast-check';
import { restore } from '../../host/conversation/checkpoint/restore.ts';
import { promptsOf } from '../../host/conversation/history.ts';
import { rewind, undoRewind } from '../../host/app/sessions/rewind.ts';
import { fileTools } from '../../host/tools/files/tools.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { fakeTool, openConversation, textAt } from '../support/chat.ts';
import { rejection } from '../support/in-process-model.ts';
import { call } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const shell = fakeTool(
  'shell',
  ({ command }, { workspace }) => execSync(command, { cwd: workspace }).toString(),
  {
    effects: () => [{ kind: 'opaque', description: 'a command' }],
  },
);

function workspaceWith(files) {
  const chat = openConversation([], { files, tools: [shell, ...fileTools()] });
  return {
    ...chat,
    read: (name) => textAt(chat.workspace, name),
    async prompt(...work) {
      chat.model.script.push(
        ...work.map((step) => (typeof step === 'string' ? call('shell', { command: step }) : step)),
        'Done.',
      );
      await chat.send(`Do ${JSON.stringify(work)}`);
      for (const { isError, text } of chat.logged('tool_finished')) expect(isError, text).to.equal(false);
    },
  };
}

/** Every file with its mode and content, and every link with its target. */
function treeOf(root, folder = '') {
  return readdirSync(join(root, folder)).flatMap((child) => {
    const name = join(folder, child);
    const stat = lstatSync(join(root, name));
    if (stat.isDirectory()) return name === '.moss' ? [] : treeOf(root, name);
    return `${name} ${stat.isSymbolicLink() ? readlinkSync(join(root, name)) : `${stat.mode} ${readFileSync(join(root, name), 'hex')}`}`;
  });
}

describe('rewind', () => {
  it('puts back what the shell changed, byte for byte, and can be undone', async () => {
    const chat = workspaceWith({
      'crlf.txt': '\ufeffa\r\nb\r\n',
      '相机 one.py': 'x',
      'run.sh': '#!/bin/sh',
      'lib/kept.bin': Buffer.from([0, 255, 1]),
      'src/inner/.git/HEAD': 'ref',
      'src/inner/node.cpp': 'int',
    });
    const before = treeOf(chat.workspace);
    await chat.prompt(
      'echo new > crlf.txt; rm 相机*; chmod -x run.sh; rm -r lib; echo file > lib; ln -s run.sh link',
      'mkdir -p deep/er; echo x > deep/er/new; echo long > src/inner/node.cpp',
    );
    const after = treeOf(chat.workspace);
    expect((await rewind(chat.run)).left).to.be.empty;
    expect(treeOf(chat.workspace)).to.deep.equal(before);
    expect(readdirSync(chat.workspace)).to.not.include('deep');
    await undoRewind(chat.run);
    expect(treeOf(chat.workspace)).to.deep.equal(after);
  });

  it("leaves the user's own edits alone, and saves those that the user lets it overwrite", async () => {
    const chat = workspaceWith({ 'mine.txt': '1', 'shared.txt': '1' });
    await chat.prompt('echo 2 > shared.txt');
    writeFiles(chat.workspace, { 'mine.txt': 'by hand', 'new.txt': 'by hand' });
    await chat.prompt('echo 3 > shared.txt');
    writeFiles(chat.workspace, { 'shared.txt': 'by hand' });
    expect((await rewind(chat.run, { to: 1, confirm: async () => true })).restored).to.deep.equal([
      'shared.txt',
    ]);
    expect(['mine.txt', 'new.txt', 'shared.txt'].map(chat.read)).to.deep.equal(['by hand', 'by hand', '1']);
    await undoRewind(chat.run);
    expect(chat.read('shared.txt')).to.equal('by hand');
  });

  for (const command of [
    'mv out/calib.yaml config/',
    'cp out/calib.yaml config/ && rm -r out',
    'sed s/fx/fx/ out/calib.yaml > config/calib.yaml && rm out/calib.yaml',
    'mv "$OUTSIDE" config/calib.yaml',
  ]) {
    for (const old of [{}, { 'config/calib.yaml': 'old' }]) {
      it(`keeps the only copy after ${command}${'config/calib.yaml' in old ? ', over a file' : ''}`, async () => {
        const outside = join(scratch({ calib: 'fx: 1' }), 'calib');
        utimesSync(outside, 1, 1);
        const chat = workspaceWith({
          '.gitignore': 'out/',
          'out/calib.yaml': 'fx: 1',
          'config/a': '1',
          ...old,
        });
        await chat.prompt(
          `OUTSIDE=${outside}; ${command}; echo 2 > config/a`,
          call('write_file', { path: 'notes', content: 'by the model' }),
        );
        const { left, deleted } = await rewind(chat.run);
        expect(left.map(({ path }) => path)).to.deep.equal(['config/calib.yaml']);
        expect(deleted).to.deep.equal(['notes']);
        expect(['config/calib.yaml', 'config/a'].map(chat.read)).to.deep.equal(['fx: 1', '1']);
      });
    }
  }

  it('takes back the move of a folder that it has saved', async () => {
    const chat = workspaceWith({ 'src/a': '1' });
    utimesSync(join(chat.workspace, 'src/a'), 1, 1);
    await chat.prompt('mv src lib');
    expect(await rewind(chat.run)).to.deep.include({ left: [], deleted: ['lib/a'] });
    expect(chat.read('src/a')).to.equal('1');
  });

  it('asks about edits made afterwards, between prompts and while the model thought, and leaves them on a no', async () => {
    const chat = workspaceWith({ after: '1', between: '1', during: '1', plain: '1' });
    await chat.prompt('echo 2 | tee after between plain');
    writeFiles(chat.workspace, { between: 'by hand' });
    await chat.prompt('echo 3 >> between', async () => {
      await sleep(50);
      writeFiles(chat.workspace, { during: 'by hand too', new: 'also by hand' });
      await sleep(50);
      return call('read_file', { path: 'plain' });
    });
    writeFiles(chat.workspace, { after: 'by hand' });
    const asked = [];
    const confirm = async (doubts) => asked.push(...doubts.map(({ path }) => path)) < 0;
    expect((await rewind(chat.run, { to: 1, confirm })).restored).to.deep.equal(['plain']);
    expect(asked).to.have.members(['after', 'between', 'during', 'new']);
    for (const path of asked) expect(chat.read(path)).to.include('by hand');
  });

  it('does not undo a rewind over an edit made since', async () => {
    const chat = workspaceWith({ a: '1', b: '1' });
    await chat.prompt('echo 2 | tee a b');
    await rewind(chat.run);
    writeFiles(chat.workspace, { a: 'by hand' });
    expect((await undoRewind(chat.run)).left.map(({ path }) => path)).to.deep.equal(['a']);
    expect(['a', 'b'].map(chat.read)).to.deep.equal(['by hand', '2\n']);
  });

  it('never deletes a file that only stopped being ignored, and restores an ignored one that a tool wrote', async () => {
    const chat = workspaceWith({
      '.gitignore': 'data/\r\nlocal.cfg\r\n',
      'data/set': 'precious',
      'local.cfg': 'old',
      a: '1',
    });
    await chat.prompt(
      'echo 2 > a',
      call('write_file', { path: 'local.cfg', content: 'new' }),
      'echo a > .gitignore',
    );
    await rewind(chat.run);
    expect(['data/set', 'local.cfg', 'a'].map(chat.read)).to.deep.equal(['precious', 'old', '1']);
  });

  it("passes over colcon's output, and not a package that colcon is told to skip", async () => {
    const chat = workspaceWith({ 'build/COLCON_IGNORE': '', 'src/old/COLCON_IGNORE': '' });
    await chat.prompt('touch build/node.o src/old/node.cpp');
    expect((await rewind(chat.run)).restored).to.deep.equal(['src/old/node.cpp']);
  });

  it('copies no secret and no huge file, and says that it left them', async () => {
    keepSecret('sk-rewind-test-secret');
    const chat = workspaceWith({ '.env': 'KEY=sk-rewind-test-secret' });
    execSync('dd if=/dev/null of=model.bin bs=1 seek=20000000 2>&1', { cwd: chat.workspace });
    await chat.prompt('echo >> .env; echo >> model.bin');
    expect((await rewind(chat.run)).left.map(({ path }) => path)).to.have.members(['.env', 'model.bin']);
    const objects = join(chat.workspace, '.moss/checkpoints/objects');
    for (const name of readdirSync(objects).filter((found) => !found.endsWith('.json')))
      expect(String(gunzipSync(readFileSync(join(objects, name))))).to.not.include('sk-rewind');
  });

  it('writes nothing through a folder that has become a link', async () => {
    const chat = workspaceWith({ 'src/a': 'old' });
    const outside = scratch({ a: 'outside' });
    await chat.prompt('echo new > src/a');
    rmSync(join(chat.workspace, 'src'), { recursive: true });
    symlinkSync(outside, join(chat.workspace, 'src'));
    expect((await rewind(chat.run)).left[0].reason).to.include('no longer a folder');
    expect(textAt(outside, 'a')).to.equal('outside');
  });

  it("writes none of git's own files, whatever a checkpoint says", () => {
    const workspace = scratch({ '.git/config': 'mine' });
    const wanted = new Map([['.git/config', { kind: 'link', target: '../theirs' }]]);
    expect(restore(workspace, wanted, () => {}).left[0].reason).to.include("git's own");
    expect(textAt(workspace, '.git/config')).to.equal('mine');
  });

  it('changes nothing where a checkpoint is damaged', async () => {
    const chat = workspaceWith({ a: 'old' });
    await chat.prompt('echo new > a');
    rmSync(join(chat.workspace, '.moss/checkpoints/objects'), { recursive: true });
    expect((await rejection(rewind(chat.run))).message).to.include('missing or damaged');
    expect([chat.read('a'), promptsOf(chat.run.entries).length]).to.deep.equal(['new\n', 1]);
    await rewind(chat.run, { keepFiles: true });
    expect(promptsOf(chat.run.entries)).to.be.empty;
  });

  it('takes no checkpoint for a turn that only reads', async () => {
    const chat = workspaceWith({ a: '1' });
    await chat.prompt(call('read_file', { path: 'a' }));
    expect(chat.logged('checkpoint')).to.be.empty;
  });

  it('keeps files and messages in step through any order of prompts, rewinds and undos', async () => {
    const file = fc.constantFrom('a', 'b', 'd/c');
    const action = fc.oneof(file, file, fc.nat(3), fc.constant(null));
    const property = fc.asyncProperty(fc.array(action, { minLength: 4, maxLength: 10 }), async (actions) => {
      const chat = workspaceWith({ a: 'start' });
      const state = () => ({
        tree: treeOf(chat.workspace),
        prompts: promptsOf(chat.run.entries).map(({ text }) => text),
      });
      let past = [state()];
      let undone;
      for (const [index, next] of actions.entries()) {
        if (typeof next === 'string') {
          await chat.prompt(`mkdir -p d; echo ${index} > ${next}`);
          past = [...past, state()];
        } else if (next === null && undone) {
          await undoRewind(chat.run);
          [past, undone] = [undone, past];
        } else if (next !== null && next < past.length - 1) {
          await rewind(chat.run, { to: next + 1 });
          [past, undone] = [past.slice(0, next + 1), past];
        }
        expect(state()).to.deep.equal(past.at(-1));
      }
      chat.run.close();
    });
    await fc.assert(property, { numRuns: 15 });
  });
});
