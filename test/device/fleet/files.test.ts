import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import {
  listBoardFolder,
  readBoardFile,
  resolveBoardPath,
  writeBoardFile,
} from '../../../host/device/fleet/files.ts';
import { localBoard } from '../../support/board.ts';
import { skipBecause } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { failureOf, treeOf } from '../../support/tree.ts';

describe("a board's files", () => {
  const board = localBoard();
  after(() => board.close());

  it('are read from the home folder, in parts, and never cut inside a character', async () => {
    writeFiles(board.home, { 'a.txt': '你好', model: 'RDK X5\0', 'a.bin': Buffer.from([0xff, 0, 1]) });
    const path = join(board.home, 'a.txt');
    expect(await readBoardFile(board, '~/a.txt')).to.eql({
      path,
      size: 6,
      truncated: false,
      encoding: 'utf8',
      content: '你好',
    });
    expect(await readBoardFile(board, 'a.txt', { maxBytes: 4 })).to.include({
      truncated: true,
      content: '你',
    });
    expect(await readBoardFile(board, path, { offset: 3, maxBytes: 3 })).to.include({
      truncated: false,
      content: '好',
    });
    expect(await readBoardFile(board, 'model')).to.include({ content: 'RDK X5' });
    expect(await readBoardFile(board, 'a.bin')).to.include({ encoding: 'base64', content: '/wAB' });
  });

  it('are read under /proc, where sizes are 0', async function () {
    if (process.platform !== 'linux') skipBecause(this, 'there is no /proc');
    expect((await readBoardFile(board, '/proc/self/status')).content).to.include('VmRSS');
  });

  it('are refused, without hanging, if they are pipes or folders', async () => {
    const folder = scratch();
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    for (const path of [folder, join(folder, 'pipe')]) {
      for (const work of [() => readBoardFile(board, path), () => writeBoardFile(board, path, 'x')]) {
        expect((await failureOf(work())).message).to.include('not a file');
      }
    }
  });

  it('are listed with their kinds', async () => {
    const folder = scratch({ 'b/c': '', a: 'xyz' });
    symlinkSync('a', join(folder, '链接'));
    const { entries, total } = await listBoardFolder(board, folder);
    expect(entries.map(({ name, kind, target }) => `${name} ${kind} ${target}`)).to.eql([
      'a file ',
      'b folder ',
      '链接 link a',
    ]);
    expect([total, entries[0].size, entries[0].mode]).to.eql([3, 3, 0o644]);
  });

  it('are written through links, keeping their mode and making missing folders', async () => {
    const folder = scratch({ 'run.sh': '#!old' });
    symlinkSync('run.sh', join(folder, 'link'));
    expect((await writeBoardFile(board, join(folder, 'link'), '#!new')).path).to.equal(
      join(folder, 'run.sh'),
    );
    expect(treeOf(folder)).to.eql({ link: '-> run.sh', 'run.sh': '755 #!new' });
    await writeBoardFile(board, join(folder, 'a/b/c'), 'x');
    expect(readdirSync(join(folder, 'a/b'))).to.eql(['c']);
    expect((await failureOf(writeBoardFile(board, join(folder, 'big'), Buffer.alloc(4e6)))).next).to.include(
      'Deploy',
    );
  });

  it('are resolved to where a write would land', async () => {
    const [folder, elsewhere] = [scratch(), scratch({ 'deep/x': '' })];
    symlinkSync(join(elsewhere, 'deep'), join(folder, 'in'));
    symlinkSync('in/new', join(folder, 'dangling'));
    symlinkSync('loop', join(folder, 'loop'));
    symlinkSync('missing/../again', join(folder, 'again'));
    const resolve = (path) => resolveBoardPath(board, `${folder}/${path}`);
    expect(await resolve('dangling')).to.equal(join(elsewhere, 'deep/new'));
    expect(await resolve('in/../a/b')).to.equal(join(elsewhere, 'a/b'));
    expect(await resolve('missing/../in/x')).to.equal(join(elsewhere, 'deep/x'));
    for (const name of ['loop', 'again'])
      expect((await failureOf(resolve(name))).message).to.include('too many');
  });
});
