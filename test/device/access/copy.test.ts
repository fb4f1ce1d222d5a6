import { spawnSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Duplex } from 'node:stream';
import { expect } from 'chai';
import fc from 'fast-check';
import { parseCopyPaths } from '../../../host/device/access/copy-paths.ts';
import { copyFiles } from '../../../host/device/access/copy.ts';
import { CopyChannel } from '../../../shared/copy/channel.ts';
import { isStorable } from '../../../shared/copy/landing.ts';
import { receiveCopy } from '../../../shared/copy/receive.ts';
import { localBoard } from '../../support/board.ts';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startSshd } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';
import { failureOf } from '../ssh/boards.ts';

const sha256 = (data) => createHash('sha256').update(data).digest();

/** Everything below a folder, with modes and, if asked, times. */
function treeOf(folder, withTimes = true) {
  return Object.fromEntries(
    fs.readdirSync(folder).map((name) => {
      const path = join(folder, name);
      const stats = fs.lstatSync(path);
      const read = () =>
        stats.isFile() ? sha256(fs.readFileSync(path)).toString('hex') : fs.readlinkSync(path);
      const content = stats.isDirectory() ? treeOf(path, withTimes) : read();
      return [name, { content, mode: stats.mode, time: withTimes && Math.round(stats.mtimeMs / 100) }];
    }),
  );
}

describe('device cp', () => {
  const board = localBoard();
  const cp = (...paths) => copyFiles(board, parseCopyPaths(paths.slice(0, -1), paths.at(-1)), {});
  after(() => board.close());

  it('keeps content, modes, times and links, both ways, and sends nothing twice', async () => {
    const source = scratch({
      '模型 一/权重.bin': randomBytes(700_000),
      'run.sh': '#!/bin/sh\n',
      empty: '',
      'a\nb': 'x',
      ['长'.repeat(85)]: 'y',
    });
    fs.mkdirSync(join(source, 'hollow'), 0o750);
    fs.symlinkSync('模型 一', join(source, 'latest'));
    fs.symlinkSync('/nowhere', join(source, 'dangling'));
    for (const name of ['run.sh', '模型 一']) fs.utimesSync(join(source, name), 1000, 1000);
    const back = join(scratch(), 'back');
    expect(await cp(source, 'b:~/我的 app')).to.deep.include({ files: 7, problems: [] });
    await cp('b:我的 app', back);
    expect(treeOf(join(board.home, '我的 app'))).to.deep.equal(treeOf(source));
    expect(treeOf(back)).to.deep.equal(treeOf(source));

    fs.writeFileSync(join(source, 'run.sh'), '#!/bin/zz\n');
    fs.utimesSync(join(source, 'run.sh'), 1000, 1000);
    const again = await cp(`${source}/.`, 'b:我的 app');
    expect(again).to.include({ files: 7, unchanged: 6 });
    expect(again.travelledBytes).to.be.below(3000);
    expect(treeOf(join(board.home, '我的 app'))).to.deep.equal(treeOf(source));
  });

  it('tells a large file from another of its size, wherever they differ', async () => {
    const content = randomBytes(2 ** 21);
    const [source, into] = [scratch({ model: content }), scratch({ model: content })];
    const copy = () => cp(join(source, 'model'), `b:${into}`);
    expect(await copy()).to.include({ files: 1, unchanged: 1 });
    // In a byte that no sample holds, and then everywhere.
    for (const model of [content.map((byte, at) => (at === 0 ? ~byte : byte)), randomBytes(2 ** 21)]) {
      writeFiles(source, { model });
      expect(await copy()).to.include({ files: 1, unchanged: 0 });
      expect(treeOf(into, false)).to.deep.equal(treeOf(source, false));
    }
  });

  it('lands things where cp -R does, and fails where it fails', async function () {
    if (process.platform !== 'linux') this.skip();
    const sources = fc.uniqueArray(fc.constantFrom('f', 'd', 'e/', 'g/.', 'd/x', 'absent'), {
      minLength: 1,
      maxLength: 2,
    });
    const destination = fc.constantFrom(
      'new',
      'new/',
      'old',
      'dir',
      'dir/',
      'dir/.',
      'no/new',
      'dir/f',
      'link',
    );
    const property = fc.asyncProperty(sources, destination, fc.boolean(), async (from, to, toBoard) => {
      fc.pre(from.length === 1 || !from.includes('absent'));
      const origin = scratch({ f: '1', 'd/x': '2', 'e/y': '3', 'g/z': '4' });
      const [ours, theirs] = [0, 1].map(() => scratch({ old: '5', 'dir/d/kept': '6', 'dir/e': '7' }));
      for (const folder of [ours, theirs]) fs.symlinkSync('dir', join(folder, 'link'));
      const paths = from.map((path) => `${origin}/${path}`);
      const { status } = spawnSync('cp', ['-R', ...paths, `${theirs}/${to}`]);
      const copying = cp(
        ...paths.map((path) => (toBoard ? path : `b:${path}`)),
        `${toBoard ? 'b:' : ''}${ours}/${to}`,
      );
      const code = await copying.then(
        ({ problems }) => Math.sign(problems.length),
        (error) => error.exitCode,
      );
      expect({ code, tree: treeOf(ours, false) }).to.deep.equal({
        code: status,
        tree: treeOf(theirs, false),
      });
    });
    await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 40) });
  });

  it('takes wildcards and the files of /proc from a board, and leaves out what is no file', async () => {
    const [from, to] = [scratch({ 'a.log': '1', 'b.log': '2', '.c.log': '3', d: '4' }), scratch()];
    await cp(`b:${from}/*.log`, to);
    expect(fs.readdirSync(to)).to.deep.equal(['a.log', 'b.log']);
    if (process.platform !== 'linux') return;
    await cp('b:/proc/version', to);
    expect(fs.readFileSync(join(to, 'version'), 'utf8')).to.equal(fs.readFileSync('/proc/version', 'utf8'));
    spawnSync('mkfifo', [join(from, 'pipe')]);
    fs.writeFileSync(Buffer.concat([Buffer.from(`${from}/`), Buffer.from([0xc4, 0xe3])]), '');
    const { files, skipped, problems } = await cp(`b:${from}`, to);
    expect({ files, skipped }).to.deep.equal({ files: 4, skipped: [join(from, 'pipe')] });
    expect(problems.join()).to.contain('not UTF-8');
    expect((await failureOf(cp(`b:${from}/pipe`, to))).message).to.contain('not a file');
  });

  it('stores no mix of two versions of a file, and a log as far as it went', async () => {
    const [from, to] = [scratch({ model: randomBytes(1e6), log: randomBytes(1e6) }), scratch()];
    const during = (name, change) => {
      let changes = 0;
      const onProgress = () => changes++ || change(join(from, name));
      return copyFiles(board, parseCopyPaths([join(from, name)], `b:${to}`), { onProgress });
    };
    expect(
      (await during('model', (path) => fs.writeFileSync(path, randomBytes(1e6)))).problems.join(),
    ).to.contain('rewritten');
    expect(await during('log', (path) => fs.appendFileSync(path, 'more'))).to.deep.include({
      bytes: 1e6,
      problems: [],
    });
    expect(fs.readdirSync(to)).to.deep.equal(['log']);
  });

  it('tells drive letters and local colons from devices', () => {
    expect(parseCopyPaths(['C:\\my files\\app\\'], 'rdk:~/x', 'win32')).to.deep.include({
      device: 'rdk',
      sources: [{ path: 'C:\\my files\\app\\', name: 'app' }],
    });
    expect(parseCopyPaths(['板子:a\\b'], 'd:/logs', 'win32')).to.include({
      toBoard: false,
      destination: 'd:/logs',
    });
    expect(parseCopyPaths(['./a:b'], 'c:', 'linux')).to.include({ device: 'c', destination: '' });
    expect(() => parseCopyPaths(['a'], 'b')).to.throw('Neither side');
    expect(() => parseCopyPaths(['a:x'], 'root@b:y')).to.throw('write b:y');
    expect(() => parseCopyPaths(['a:x'], 'b:y')).to.throw('Both sides');
    expect(() => parseCopyPaths(['a:x', 'b:x'], 'y')).to.throw('one machine');
    for (const name of ['..\\up', 'C:x', 'a:stream', 'NUL', 'com1.txt', '.. ', 'a.'])
      expect(isStorable(name, 'win32'), name).to.equal(false);
    expect(isStorable('console 日志.txt', 'win32')).to.equal(true);
  });

  describe('from a sender that is wrong', () => {
    /** Lists these entries, sends each file that is wanted, and gives the outcome or the error. */
    async function receive(entries, destination, digest = sha256('x')) {
      const [up, down] = [new PassThrough(), new PassThrough()];
      const ends = [
        Duplex.from({ readable: up, writable: down }),
        Duplex.from({ readable: down, writable: up }),
      ];
      const [sender, receiver] = ends.map((end) => new CopyChannel(end));
      const request = { toBoard: false, sources: [{ path: 'd', name: 'd' }], destination, key: '' };
      const sending = (async () => {
        for (const entry of entries) await sender.send({ entry: { mode: 0o4755, size: 1, ...entry } });
        await sender.flush({ listed: true });
        const refused = new Set();
        for (let held; (held = (await sender.receive()).held);) if (held.refused) refused.add(held.entry);
        for (const [entry, { kind }] of entries.entries()) {
          if (kind !== 'file' || refused.has(entry)) continue;
          for (const message of [{ begin: { entry } }, { data: Buffer.from('x') }, { end: digest }])
            await sender.send(message);
        }
        await sender.flush({ sent: true });
        await sender.flush(await sender.receive());
      })().catch(() => {});
      const outcome = await receiveCopy(receiver, request, { isBoard: false, locate: (path) => path }).catch(
        (error) => error,
      );
      for (const end of ends) end.destroy();
      await sending;
      return outcome;
    }
    const top = { kind: 'folder', name: 'd', parent: -1 };

    it('writes nothing outside the destination, whatever is listed, and in however many copies', async () => {
      const entry = fc.record({
        kind: fc.constantFrom('file', 'folder', 'link'),
        name: fc.oneof(
          { arbitrary: fc.constantFrom('a', 'd'), weight: 8 },
          fc.constantFrom('..', '.', '', '../a', 'a/a', '/a', 'a\0'),
        ),
        parent: fc.oneof({ arbitrary: fc.constant(0), weight: 2 }, fc.integer({ min: -2, max: 2 })),
        target: fc.constantFrom('..', '../..', '../../outside', '../../outside/a'),
      });
      const property = fc.asyncProperty(
        fc.array(fc.array(entry, { maxLength: 3 }), { minLength: 2, maxLength: 3 }),
        async (lists) => {
          const root = scratch({ 'outside/a': 'mine', 'into/other': 'mine' });
          const rest = () => ({ ...treeOf(root), into: { ...treeOf(join(root, 'into')), d: 0 } });
          const before = rest();
          for (const list of lists) await receive([top, ...list], join(root, 'into'));
          expect(rest()).to.deep.equal(before);
        },
      );
      await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 60) });
    });

    it('takes no name that was not asked for, no path through a link, no set-user-id and no damaged file', async () => {
      const [into, outside] = [scratch(), scratch()];
      const file = { kind: 'file', name: 'f', parent: 0 };
      expect((await receive([{ ...file, name: '.bashrc', parent: -1 }], into)).message).to.contain(
        'no part of this copy',
      );
      expect((await receive([{ ...top, kind: 'link', target: outside }], into)).message).to.contain(
        'no part of this copy',
      );
      expect((await receive([top, { ...file, size: 2 ** 52 }], into)).message).to.contain('no room');
      await receive([top, { kind: 'link', name: 'a', parent: 0, target: outside }], into);
      const through = await receive([top, { ...top, name: 'a', parent: 0 }, { ...file, parent: 1 }], into);
      expect(through.problems.join()).to.contain("a link has that folder's name");
      expect(fs.readdirSync(outside)).to.deep.equal([]);
      expect((await receive([top, file], into, sha256('y'))).problems.join()).to.contain('damaged');
      expect(fs.readdirSync(join(into, 'd'))).to.deep.equal(['a']);
      await receive([top, file], into);
      expect(fs.statSync(join(into, 'd/f')).mode & 0o7777).to.equal(0o755);
    });
  });

  describe('over SSH, with forwarding off', () => {
    const user = newUser();
    const model = randomBytes(6e6);
    let sshd;
    before(async function () {
      needs(this, 'sshd');
      sshd = await startSshd({ config: ['DisableForwarding yes'] });
      sshd.addTo(user);
      writeFiles(user.workspace, { 'app/a.txt': 'first', 'app/model.bin': model });
      expect((await user.moss(['device', 'cp', 'board:absent', '.'])).all).to.contain('no such file');
    });
    after(() => sshd?.stop());
    const draftBytes = (folder) =>
      fs
        .readdirSync(folder)
        .reduce(
          (sum, name) =>
            sum +
            (name.endsWith('.moss-part')
              ? (fs.statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0)
              : 0),
          0,
        );

    it('goes on by itself after a cut', async () => {
      const stalled = sshd.cable.stallAfter('sentBytes', 4e6);
      const start = sshd.cable.sentBytes;
      const { done } = user.start(['device', 'cp', 'app', 'board:new']);
      await stalled;
      await waitFor(
        'a draft',
        () => fs.existsSync(join(sshd.home, 'new')) && draftBytes(join(sshd.home, 'new')) > 3e6,
      );
      expect(fs.readdirSync(join(sshd.home, 'new'))).not.to.include('model.bin');
      sshd.cable.cut();
      sshd.cable.restore();
      const { code, all } = await done;
      expect(code, all).to.equal(0);
      expect(sshd.cable.sentBytes - start).to.be.below(7.5e6);
      expect(treeOf(join(sshd.home, 'new'))).to.deep.equal(treeOf(join(user.workspace, 'app')));
    });

    it('goes on in the same folder, from as far as its draft is sound, when it is killed and run again', async () => {
      const back = join(scratch(), 'back');
      const args = ['device', 'cp', `board:${user.workspace}/app`, back];
      const stalled = sshd.cable.stallAfter('receivedBytes', 4e6);
      const { child, done } = user.start(args);
      await stalled;
      await waitFor('a draft', () => fs.existsSync(back) && draftBytes(back) > 3e6);
      child.kill('SIGKILL');
      await done;
      sshd.cable.restore();
      // As after a power cut, the draft is longer than what was written, and here than the whole file.
      const draft = fs.readdirSync(back).find((name) => name.endsWith('.moss-part'));
      fs.appendFileSync(join(back, draft!), Buffer.alloc(4e6));
      expect((await user.json(args)).value.travelledBytes).to.be.below(3.3e6);
      expect(treeOf(back)).to.deep.equal(treeOf(join(user.workspace, 'app')));
      expect(fs.readdirSync(join(back, '..'))).to.deep.equal(['back']);
    });
  });
});
