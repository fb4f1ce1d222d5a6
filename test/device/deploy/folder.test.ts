import { randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { scanBuild } from '../../../host/device/deploy/build.ts';
import { syncFolder } from '../../../host/device/deploy/folder.ts';
import { digestOf } from '../../../shared/manifest.ts';
import { localBoard, measure } from '../../support/board.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { failureOf, treeOf, untilFilesAreDatedLater } from '../../support/tree.ts';

const LONG_AGO = new Date('2020-01-01');

describe("a check's lasting folder", () => {
  const board = localBoard();
  after(() => board.close());

  const sync = async (source, options = {}) => syncFolder(board, source, await scanBuild(source), options);
  const timeOf = (...parts) => fs.lstatSync(join(...parts)).mtimeMs;

  /** Runs a check's build and workload in its folder. */
  const check = (cwd, build, run = 'true') => measure(board, run, { awaits: [] }, { cwd, build });
  /** The files that were moved out of a check's folder, by shelf and path. */
  function keptFrom(path) {
    const shelves = join(board.folder, 'kept', basename(dirname(path)));
    const names: any[] = fs.existsSync(shelves) ? fs.readdirSync(shelves, { recursive: true }) : [];
    const files = names.filter((name) => fs.lstatSync(join(shelves, name)).isFile());
    return Object.fromEntries(
      files.map((name) => [name, fs.readFileSync(join(shelves, name), 'utf8').trim()]),
    );
  }

  /** Rewrites a file so that neither its size nor its time tells. */
  function forge(path, text) {
    const { atime, mtime } = fs.statSync(path);
    fs.writeFileSync(path, text);
    fs.utimesSync(path, atime, mtime);
  }

  /** Syncs, and dates these files back so that a new time shows. */
  async function syncedLongAgo(files) {
    const source = scratch(files);
    const { path } = await sync(source);
    for (const name of Object.keys(files)) fs.utimesSync(join(path, name), LONG_AGO, LONG_AGO);
    return { source, path };
  }

  it('is removed once twenty others have been used since, but for what was recorded in it', async () => {
    const build = await scanBuild(scratch({ a: 'a' }));
    const use = async (key) => (await syncFolder(board, key, build)).path;
    const [often, once] = [await use('often'), await use('once')];
    await check(once, 'echo object > a.o', 'echo take > take1.db');
    await use('often');
    for (let other = 0; other < 18; other++) await use(`other ${other}`);
    expect(fs.existsSync(once)).to.equal(true);
    await use('one more');
    expect([often, dirname(once)].map(fs.existsSync)).to.deep.equal([true, false]);
    expect(keptFrom(once)).to.eql({ '1/take1.db': 'take' });
  });

  it('keeps modes, links, empty folders, empty files and Chinese names', async () => {
    const source = scratch({ 'run.sh': '#!/bin/sh', '模型/权重 1.bin': 'w', empty: '', 'a\nb': 'x' });
    fs.mkdirSync(join(source, 'out'), { mode: 0o750 });
    fs.chmodSync(join(source, 'empty'), 0o444);
    fs.symlinkSync('模型', join(source, 'models'));
    fs.symlinkSync('/no/where', join(source, 'dangling'));
    expect(treeOf((await sync(source)).path)).to.eql(treeOf(source));
  });

  it('sends and dates only what changed, and keeps what was built', async () => {
    const { source, path } = await syncedLongAgo({ 'a.c': 'one', 'lib/b.c': 'two' });
    await check(path, 'mkdir build; touch build/a.o lib/b.o');
    writeFiles(source, { 'a.c': 'uno' });
    fs.utimesSync(join(source, 'a.c'), LONG_AGO, LONG_AGO);
    expect(await sync(source)).to.include({ path, sentFiles: 1, sentBytes: 3, changed: 1 });
    expect(timeOf(path, 'a.c')).to.be.above(timeOf(path, 'build/a.o'));
    expect(timeOf(path, 'lib/b.c')).to.equal(LONG_AGO.getTime());
    expect(treeOf(path)).to.include.keys('build/a.o', 'lib/b.o');
    expect(await sync(source)).to.include({ sentFiles: 0, changed: 0 });
  });

  it('is not fooled by an edit that keeps size and time, on either side', async () => {
    const { source, path } = await syncedLongAgo({ host: 'fps=12', board: 'fps=12' });
    const before = (await sync(source)).digest;
    forge(join(source, 'host'), 'fps=30');
    forge(join(path, 'board'), 'fps=99');
    expect((await sync(source)).digest).not.to.equal(before);
    expect(treeOf(path)).to.eql({ host: '644 fps=30', board: '644 fps=12' });
    expect(keptFrom(path)).to.eql({ '1/board': 'fps=99' });
  });

  it('removes what the host deleted, with what was built inside it', async () => {
    const { source, path } = await syncedLongAgo({ keep: '1', gone: '2', 'pkg/mod.py': '3' });
    writeFiles(path, { 'pkg/__pycache__/mod.pyc': 'old' });
    for (const name of ['gone', 'pkg']) fs.rmSync(join(source, name), { recursive: true });
    await sync(source);
    expect(treeOf(path)).to.have.all.keys('keep');
  });

  it('neither writes nor deletes through a link that was put on the board', async () => {
    const { source, path } = await syncedLongAgo({ 'lib/a': 'same', 'lib/b': 'b', c: 'c' });
    const outside = scratch({ a: 'same', b: 'theirs', c: 'theirs' });
    const theirs = treeOf(outside);
    for (const name of ['lib', 'c']) fs.rmSync(join(path, name), { recursive: true });
    fs.symlinkSync(outside, join(path, 'lib'));
    fs.linkSync(join(outside, 'c'), join(path, 'c'));
    fs.rmSync(join(source, 'lib/b'));
    await sync(source);
    expect(treeOf(path)).to.eql(treeOf(source));
    expect(treeOf(outside)).to.eql(theirs);
  });

  it('mends modes that were changed on the board, and cleans away read-only products', async () => {
    const { source, path } = await syncedLongAgo({ 'lib/a': 'a', b: 'b' });
    writeFiles(path, { 'cache/mod/x': 'product' });
    for (const name of ['lib', 'b', 'cache/mod', 'cache']) fs.chmodSync(join(path, name), 0);
    await sync(source, { clean: true });
    expect(treeOf(path)).to.eql(treeOf(source));
  });

  it('does not send again what was only moved or copied', async () => {
    const source = scratch({ 'model.bin': randomBytes(2_000_000) });
    expect(await sync(source)).to.include({ sentBytes: 2_000_000 });
    fs.renameSync(join(source, 'model.bin'), join(source, 'a.bin'));
    fs.copyFileSync(join(source, 'a.bin'), join(source, 'b.bin'));
    const synced = await sync(source);
    expect(synced.sentBytes).to.equal(0);
    expect((await scanBuild(synced.path)).digest).to.equal(synced.digest);
  });

  it('builds clean when something is dated after the present, keeps recordings, and sends nothing', async () => {
    const { source, path } = await syncedLongAgo({ 'a.c': 'one' });
    await untilFilesAreDatedLater();
    await check(
      path,
      'mkdir -p build/deep; touch build/deep/a.o',
      'echo take > build/take1.db; echo 2 > take2.db',
    );
    await untilFilesAreDatedLater();
    const tomorrow = new Date(Date.now() + 86_400_000);
    fs.utimesSync(join(path, 'take2.db'), tomorrow, tomorrow);
    const notes: string[] = [];
    const synced = await sync(source, { onNote: (text) => notes.push(text) });
    expect(synced).to.include({ hasFutureTime: true, sentBytes: 0 });
    expect(treeOf(path)).to.have.all.keys('a.c');
    expect(keptFrom(path)).to.eql({ '1/take2.db': '2', '2/build/take1.db': 'take' });
    expect(notes.join()).to.include(`${board.folder}/kept/${basename(dirname(path))}/1: take2.db.`);
    expect(await sync(source)).to.include({ hasFutureTime: false });
  });

  it('deletes products at a clean, however often, and keeps only what the build did not make', async () => {
    const { source, path } = await syncedLongAgo({ 'a.c': 'one', 'lock.json': '1' });
    const build = 'mkdir -p out; echo object > out/a.o; sleep 0.02; echo 2 > lock.json';
    await check(path, build, 'echo take > out/take1.db; mkdir __pycache__; touch __pycache__/a.pyc');
    for (const clean of [false, true, true]) {
      await sync(source, { clean });
      expect(fs.existsSync(join(path, 'out'))).to.equal(!clean);
      await check(path, build);
    }
    expect(keptFrom(path)).to.eql({ '1/out/take1.db': 'take' });
  });

  it('holds nothing that could sway a verdict: put there by hand, or by other files or commands', async () => {
    const { source, path } = await syncedLongAgo({ 'app.py': 'one' });
    const names = () => Object.keys(treeOf(path));
    await check(path, 'touch product', 'echo 1 > cache');
    await untilFilesAreDatedLater();
    writeFiles(path, { fast: 'by hand' });
    await sync(source);
    expect(names()).to.have.members(['app.py', 'product', 'cache']);
    writeFiles(source, { 'app.py': 'two' });
    await sync(source);
    expect(names()).to.have.members(['app.py', 'product']);
    await check(path, 'true', 'echo 2 > cache');
    await sync(source, { run: 'another' });
    expect(names()).to.have.members(['app.py', 'product']);
    await sync(source, { build: 'another' });
    expect(names()).to.eql(['app.py']);
    expect(keptFrom(path)).to.eql({ '1/fast': 'by hand', '2/cache': '1', '3/cache': '2' });
  });

  it('builds clean once a product has been changed by anything but the build', async () => {
    const { source, path } = await syncedLongAgo({ 'a.c': 'one' });
    await check(path, 'echo slow > program; touch done');
    forge(join(path, 'program'), 'fast\n');
    await sync(source);
    expect(treeOf(path)).to.have.all.keys('a.c');
    expect(keptFrom(path)).to.eql({ '1/program': 'fast' });
  });

  it('builds clean once the source of a product has been deleted', async () => {
    const { source, path } = await syncedLongAgo({ 'src/node.py': '1', 'notes.txt': '' });
    await check(path, 'mkdir install; cp src/node.py install');
    for (const [name, isBuilt] of [
      ['notes.txt', true],
      ['src/node.py', false],
    ] as const) {
      fs.rmSync(join(source, name));
      await sync(source);
      expect(fs.existsSync(join(path, 'install/node.py'))).to.equal(isBuilt);
    }
  });

  it('opens a folder whose record names no products, and keeps what it held', async () => {
    const { source, path } = await syncedLongAgo({ 'a.c': 'one' });
    const { version, deployed, syncedAt } = JSON.parse(fs.readFileSync(join(path, '../folder.json'), 'utf8'));
    writeFiles(dirname(path), {
      'folder.json': JSON.stringify({ version, deployed, syncedAt }),
      'files/take1.db': 'take',
    });
    fs.writeFileSync(Buffer.concat([Buffer.from(`${path}/`), Buffer.from([0xb2, 0xe2])]), 'named in GBK');
    expect(await sync(source)).to.include({ sentBytes: 0 });
    expect(treeOf(path)).to.eql(treeOf(source));
    expect(fs.readdirSync(join(board.folder, 'kept', basename(dirname(path)), '1'))).to.have.length(2);
  });

  it('never dates two versions of a file in one second, which Python could not tell apart', async () => {
    const source = scratch({ 'a.py': 'x=1' });
    const { path } = await sync(source);
    const first = Math.floor(timeOf(path, 'a.py') / 1000);
    writeFiles(source, { 'a.py': 'x=2' });
    await sync(source);
    expect(Math.floor(timeOf(path, 'a.py') / 1000)).to.be.above(first);
  });

  for (const size of [10, 1_000_000]) {
    it(`changes nothing if a file of ${size} bytes changes after it was scanned`, async () => {
      const { source, path } = await syncedLongAgo({ a: 'old', data: 'old' });
      const edits = [
        (file) => forge(file, randomBytes(size)),
        (file) => fs.appendFileSync(file, 'more'),
        (file) => fs.truncateSync(file, 1),
        (file) => fs.rmSync(file),
      ];
      for (const edit of edits) {
        writeFiles(source, { a: 'new', data: randomBytes(size) });
        const build = await scanBuild(source);
        edit(join(source, 'data'));
        const error = await failureOf(syncFolder(board, source, build));
        expect(error.message).to.match(/^data changed while it was being sent/);
        expect(treeOf(path)).to.eql({ a: '644 old', data: '644 old' });
      }
    });
  }

  it('refuses a manifest that leads out of the folder, or belies its digest', async () => {
    const build = await scanBuild(scratch({ a: 'x' }));
    const link = { path: 'out', kind: 'link', mode: 0, size: 0, content: scratch() };
    for (const path of ['../a', '/a', 'out/a', 'out']) {
      const entries: any = [link, { ...build.entries[0], path }];
      const error = await failureOf(
        syncFolder(board, 'bad', { ...build, entries, digest: digestOf(entries) }),
      );
      expect(error.message).to.include('refused the manifest');
    }
    const error = await failureOf(syncFolder(board, 'bad', { ...build, digest: digestOf([]) }));
    expect(error.message).to.include('does not match its digest');
  });

  it('refuses a record that a newer moss wrote', async () => {
    const { source, path } = await syncedLongAgo({ a: 'x' });
    writeFiles(dirname(path), { 'folder.json': '{"version": 2}' });
    expect((await failureOf(sync(source))).message).to.include('newer moss');
  });

  it('matches the host after any changes on both sides', async () => {
    const path = fc.array(fc.constantFrom('a', 'b', '中'), { minLength: 1, maxLength: 3 });
    const change = fc.tuple(path, fc.constantFrom('x', 'y', '', 'folder', 'link', 'remove', 'chmod'));
    const changes = fc.array(change, { maxLength: 6 });

    function apply(root, [parts, what]) {
      for (let depth = 1; depth < parts.length; depth++) {
        const folder = join(root, ...parts.slice(0, depth));
        if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
        fs.rmSync(folder, { force: true });
        fs.mkdirSync(folder);
      }
      const target = join(root, ...parts);
      fs.rmSync(target, { recursive: true, force: true });
      if (what === 'folder') fs.mkdirSync(target);
      else if (what === 'link') fs.symlinkSync('.', target);
      else if (what !== 'remove')
        fs.writeFileSync(target, what.at(0) ?? '', { mode: what === 'chmod' ? 0o700 : 0o644 });
    }

    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(changes, changes), { minLength: 2, maxLength: 3 }),
        async (rounds) => {
          const [source, key] = [scratch(), randomUUID()];
          let sent = {};
          for (const [onHost, onBoard] of rounds) {
            for (const each of onHost) apply(source, each);
            const synced = await syncFolder(board, key, await scanBuild(source));
            const [want, have] = [treeOf(source), treeOf(synced.path)];
            expect(have).to.include(want);
            expect(Object.keys(sent).filter((name) => name in have && !(name in want))).to.eql([]);
            sent = want;
            for (const each of onBoard) apply(synced.path, each);
            for (const name of Object.keys(treeOf(synced.path))) {
              fs.lutimesSync(join(synced.path, name), LONG_AGO, LONG_AGO);
            }
          }
        },
      ),
      { numRuns: 25 },
    );
  });

  // Last, or a later test would push this folder out, and wait while each of its files is compared and deleted.
  it('takes 20,000 files, whose manifest is past the limit of one message', async () => {
    const folder = `${'long-name-'.repeat(20)}`;
    const source = scratch({ [`${folder}/0`]: randomUUID() });
    const { entries, ...build } = await scanBuild(source);
    for (let n = 1; n < 20_000; n++) entries.push({ ...entries[1], path: `${folder}/${n}` });
    expect(entries.reduce((sum, entry) => sum + entry.path.length + 64, 0)).to.be.above(4 * 2 ** 20);
    const synced = await syncFolder(board, source, { ...build, entries, digest: digestOf(entries) });
    expect(fs.readdirSync(join(synced.path, folder))).to.have.length(20_000);
    expect(synced.sentFiles).to.equal(1);
  });
});
