import { hash, randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'chai';
import { boundOutputs } from '../../../board-agent/releases/outputs.ts';
import { scanBuild } from '../../../host/device/deploy/build.ts';
import { syncFolder } from '../../../host/device/deploy/folder.ts';
import { deployRelease, rollBack } from '../../../host/device/deploy/release.ts';
import { collect, localBoard, measure, startMeasuring } from '../../support/board.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { untilFilesAreDatedLater } from '../../support/tree.ts';

const SIZE = 8 * 2 ** 20;

function filesUnder(folder) {
  const names: any[] = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [];
  return names.map((name) => join(folder, name)).filter((file) => fs.lstatSync(file).isFile());
}

describe("a board's content", () => {
  const board = localBoard();
  after(() => board.close());

  const run = (cwd, command) => measure(board, command, { awaits: [] }, { cwd });

  /** An app with a large model, whose name and content no other test has. */
  function project() {
    const [name, weights] = [randomUUID(), randomBytes(SIZE)];
    const [source, time] = [scratch({ [name]: weights }), join(scratch(), 'time')];
    const isSound = (folder) => fs.readFileSync(join(folder, name)).equals(weights);
    return {
      name,
      source,
      isSound,
      /** In place, and keeping size and mtime. */
      rewrite: `touch -r ${name} ${time}; printf wrong 1<> ${name}; touch -r ${time} ${name}`,
      async deploy(options = {}) {
        writeFiles(source, { version: randomUUID() });
        return deployRelease(board, await scanBuild(source), { workspace: source, name, ...options });
      },
      rollBack: () => rollBack(board, name, { workspace: source }),
      sync: async (key) => syncFolder(board, `${name} ${key}`, await scanBuild(source)),
      copies() {
        const files = filesUnder(board.folder).filter((file) =>
          [name, hash('sha256', weights)].includes(basename(file)),
        );
        return new Set(files.map((file) => fs.statSync(file).ino)).size;
      },
    };
  }

  it('travels once, and a model in an app and two checks lies there twice', async () => {
    const app = project();
    expect((await app.sync('a')).sentBytes).to.equal(SIZE);
    for (let round = 0; round < 3; round++) {
      expect((await app.deploy()).sentFiles).to.equal(1);
      for (const key of 'ab') expect((await app.sync(key)).sentFiles).to.equal(0);
    }
    expect(app.copies()).to.equal(2);
  });

  it("survives a check that rewrites it: in the running app, in a rollback and in another check's next run", async () => {
    const app = project();
    const { path } = await app.deploy();
    const [writer, reader] = [await app.sync('writer'), await app.sync('reader')];
    expect((await run(writer.path, app.rewrite)).end.reason).to.include(`${app.name} changed during the run`);
    expect(app.isSound(path)).to.equal(true);
    expect(await app.sync('reader')).to.include({ sentBytes: 0 });
    await app.sync('writer');
    expect((await run(writer.path, app.rewrite)).end.kind).to.equal('EXITED');
    expect([app.isSound(reader.path), app.isSound(writer.path)]).to.eql([true, false]);
    fs.writeFileSync(join(path, app.name), 'the app rewrites it too');
    fs.rmSync(join(app.source, app.name));
    await app.deploy();
    await app.rollBack();
    expect(app.isSound(path)).to.equal(true);
  });

  it("gives no verdict if it changes through another check's folder during a run", async () => {
    const app = project();
    const [other, { path }] = [await app.sync('other'), await app.sync('measured')];
    const job = await startMeasuring(
      board,
      'until test -e go; do sleep 0.02; done',
      { awaits: [] },
      { cwd: path },
    );
    fs.writeFileSync(join(other.path, app.name), 'fast', { flag: 'r+' });
    writeFiles(path, { go: '' });
    expect((await collect(board, job)).end.kind).to.equal('DAMAGED');
  });

  it('is not lent to a check once a rollback has no other copy', async () => {
    const app = project();
    const { path } = await app.deploy();
    await app.sync('a');
    fs.writeFileSync(join(path, app.name), 'wrong', { flag: 'r+' });
    expect((await run((await app.sync('a')).path, app.rewrite)).end.kind).to.equal('EXITED');
    fs.rmSync(join(app.source, app.name));
    await app.deploy();
    await app.rollBack();
    expect(app.isSound(path)).to.equal(true);
  });

  it('is sound in the release that comes back after a failed one rewrote it', async () => {
    const app = project();
    const { path } = await app.deploy();
    expect(await app.deploy({ start: `${app.rewrite}; exit 1` })).to.include({ ok: false });
    expect(app.isSound(path)).to.equal(true);
  });

  it('is sound in a new release, though the old one rewrites it as it stops', async () => {
    const app = project();
    const serve = `const { writeFileSync } = require('fs');
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(writeFileSync('${app.name}', 'wrong', { flag: 'r+' })));
writeFileSync('ready', '');
setTimeout(() => {}, 600_000);`;
    writeFiles(app.source, { 'serve.cjs': serve });
    const { path } = await app.deploy({ start: `${process.execPath} serve.cjs`, health: 'test -e ready' });
    const old = fs.realpathSync(path);
    await app.deploy({ start: 'true', health: 'true' });
    expect([app.isSound(old), app.isSound(path)]).to.eql([false, true]);
  });

  it('is never pruned from under another deploy, and goes with the last that has it', async () => {
    const texts = [randomUUID(), randomUUID(), randomUUID()];
    async function deploy(name, text) {
      const build = await scanBuild(scratch({ text }));
      const { path } = await deployRelease(board, build, { workspace: '/', name, keep: 1 });
      expect(fs.readFileSync(join(path, 'text'), 'utf8')).to.equal(text);
    }
    await Promise.all(
      texts.map(async (_, at) => {
        for (const text of [...texts.slice(at), ...texts, 'last']) await deploy(`rival${at}`, text);
      }),
    );
    const stored = filesUnder(join(board.folder, 'apps')).map((file) => basename(file));
    expect(texts.filter((text) => stored.includes(hash('sha256', text)))).to.eql([]);
  });

  it("is kept once in kept/ if equal, with a run's outputs apart from a person's files", async () => {
    const source = scratch();
    const notes: string[] = [];
    let path = '';
    for (const version of '123') {
      writeFiles(source, { version });
      ({ path } = await syncFolder(board, source, await scanBuild(source), {
        onNote: (note) => notes.push(note),
      }));
      await untilFilesAreDatedLater();
      const { end } = await run(path, 'mkdir -p out; head -c 100000 /dev/zero > out/frame');
      expect(end.kind).to.equal('EXITED');
      await untilFilesAreDatedLater();
      if (version === '1') writeFiles(path, { 'out/notes.txt': 'mine' });
    }
    const [key, kept] = [basename(dirname(path)), join(board.folder, 'kept')];
    const files = filesUnder(join(kept, key)).toSorted();
    expect(files).to.eql(
      ['1/out/notes.txt', '2/out/frame', '3/out/frame'].map((name) => join(kept, key, name)),
    );
    expect(fs.statSync(files[1]).ino).to.equal(fs.statSync(files[2]).ino);
    expect(notes[0]).to.include('only you delete these');
    expect((await boundOutputs(board.folder, [], Infinity)).join()).to.include(`${key}/2`);
    expect(filesUnder(join(kept, key)).toSorted()).to.eql([files[0], files[2]]);
  });
});

describe('the bound on kept/', () => {
  /** Sparse, so that it takes no room. */
  async function output(folder, shelf, name, size) {
    writeFiles(folder, { [`kept/${shelf}/${name}`]: '' });
    fs.truncateSync(join(folder, 'kept', shelf, name), size);
    return boundOutputs(folder, [shelf]);
  }
  const left = (folder) => filesUnder(join(folder, 'kept')).map((file) => file.slice(folder.length + 6));

  it("deletes the oldest outputs, and never a check's last, an app's files or a shelf that someone changed", async () => {
    const folder = scratch({ 'kept/app/1/db': 'rows', 'checks/a/files/x': '', 'checks/b/files/x': '' });
    await output(folder, 'b/1', 'take.bag', 2e9);
    await output(folder, 'a/1', 'take.bag', 2e9);
    writeFiles(folder, { 'kept/a/1/why.txt': 'the one with the crash' });
    await output(folder, 'a/2', 'take.bag', 2e9);
    const [note] = await output(folder, 'a/3', 'take.bag', 2e9);
    expect(note).to.match(/^Deleted outputs of check runs that later runs superseded.*kept\/a\/2\.$/);
    await output(folder, 'a/4', 'log', 10);
    expect(await output(folder, 'a/5', 'log', 10)).to.eql([]);
    expect(left(folder)).to.have.members([
      'app/1/db',
      'b/1/take.bag',
      'a/1/take.bag',
      'a/1/why.txt',
      'a/4/log',
      'a/5/log',
    ]);
  });

  it('takes like outputs from folders that are gone, as in CI, for runs of one check', async () => {
    const folder = scratch({ 'checks/.order.json': '' });
    await output(folder, 'once/1', 'calibration.db', 2e9);
    for (const job of '123') await output(folder, `job${job}/1`, `take${job}.bag`, 2e9);
    expect(left(folder)).to.have.members(['once/1/calibration.db', 'job3/1/take3.bag']);
  });
});
