import { createHash, randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Duplex } from 'node:stream';
import { expect } from 'chai';
import fc from 'fast-check';
import { scanBuild } from '../../../host/device/deploy/build.ts';
import { syncFolder } from '../../../host/device/deploy/folder.ts';
import { deployRelease } from '../../../host/device/deploy/release.ts';
import { Compressor } from '../../../host/device/deploy/transfer/compression.ts';
import { batchesOf } from '../../../host/device/deploy/transfer/manifest.ts';
import { nameOfPage, pagesOf } from '../../../shared/transfer/pages.ts';
import { agentPid, localBoard } from '../../support/board.ts';
import { isAlive, kill } from '../../support/processes.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { failureOf } from '../../support/tree.ts';
import { waitFor } from '../../support/wait.ts';

const MB = 2 ** 20;
const noise = (seed, length) => createHash('shake256', { outputLength: length }).update(`${seed}`).digest();
const text = (seed, length) => Buffer.from(noise(seed, length).map((byte) => 97 + (byte % 7)));
const spliced = (bytes, at, gone, added) =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + gone)]);

function overwrite(path, at, bytes) {
  fs.chmodSync(path, 0o644);
  const fd = fs.openSync(path, 'r+');
  fs.writeSync(fd, bytes, 0, bytes.length, at);
  fs.closeSync(fd);
}

describe('what travels to a board', () => {
  const board = localBoard();
  after(() => board.close());
  afterEach(() => Reflect.deleteProperty(board, 'raw'));

  const WAYS = {
    'an app': (source, build, options) => deployRelease(board, build, { workspace: source, ...options }),
    "a check's folder": (source, build, options) => syncFolder(board, source, build, options),
  };

  /** Sends the folder, and holds what arrived against it. */
  async function send(source, options = {}, way = WAYS['an app']) {
    const result = await way(source, await scanBuild(source), options);
    const names = fs.readdirSync(source);
    expect(fs.readdirSync(result.path)).to.eql(names);
    for (const name of names)
      expect(
        fs.readFileSync(join(result.path, name)).equals(fs.readFileSync(join(source, name))),
        name,
      ).to.equal(true);
    return result;
  }

  const uploads = join(board.folder, 'uploads');
  const parts = () =>
    fs.readdirSync(uploads).flatMap((name) => (name.endsWith('.part') ? join(uploads, name) : []));

  /** Holds the next bulk upload after so many bytes. Gives its part once the board has written most of them. */
  async function holdAfter(bytes) {
    const earlier = fs.existsSync(uploads) ? parts() : [];
    const { promise, resolve: release } = withResolvers();
    board.raw = async (...args) => {
      Reflect.deleteProperty(board, 'raw');
      const channel = await board.raw(...args);
      let passed = 0;
      const held = new Duplex({
        read() {},
        write(chunk, _, done) {
          void (passed > bytes ? promise : Promise.resolve()).then(() => channel.write(chunk, () => done()));
          passed += chunk.length;
        },
      });
      channel.on('data', (chunk) => held.push(chunk)).on('close', () => held.destroy());
      return held.on('error', () => {}).on('close', () => channel.destroy());
    };
    const isThere = (path) => !earlier.includes(path) && fs.statSync(path).size > bytes * 0.9;
    const part = await waitFor('a part', () => fs.existsSync(uploads) && parts().find(isThere));
    return { part, release };
  }

  function withResolvers() {
    let resolve;
    const promise = new Promise((given) => (resolve = given));
    return { promise, resolve };
  }

  /** Gives the part that it leaves, once the board has let go of it. */
  async function breakOff(source, bytes, way?) {
    const stop = new AbortController();
    const holding = holdAfter(bytes);
    const failure = failureOf(send(source, { signal: stop.signal }, way));
    const { part } = await holding;
    stop.abort();
    await failure;
    await waitFor('the part to be closed', async () => !(await openFiles()).includes(part));
    return part;
  }

  async function openFiles() {
    const folder = `/proc/${await agentPid(board)}/fd`;
    return fs.readdirSync(folder).flatMap((fd) => {
      try {
        return fs.readlinkSync(join(folder, fd));
      } catch {
        return [];
      }
    });
  }

  for (const [name, way] of Object.entries(WAYS)) {
    it(`is only the changed part of a large file in ${name}, also under a new name`, async () => {
      let program = randomBytes(3 * MB);
      const source = scratch({ 'lib.so.1': program });
      expect(await send(source, {}, way)).to.include({ sentBytes: program.length });
      writeFiles(source, { 'lib.so.1': (program = spliced(program, MB, 0, randomBytes(8))) });
      expect((await send(source, {}, way)).sentBytes).to.be.below(2000);
      fs.rmSync(join(source, 'lib.so.1'));
      writeFiles(source, { 'lib.so.2': Buffer.concat([program.subarray(MB + 1), program.subarray(0, MB)]) });
      expect((await send(source, {}, way)).sentBytes).to.be.below(3000);
    });

    it(`goes on in ${name} where it broke off, and leaves no part behind`, async () => {
      const source = scratch({ model: randomBytes(3 * MB) });
      const part = await breakOff(source, 2 * MB, way);
      const [held, steps] = [fs.statSync(part).size, []];
      const { sentBytes } = await send(source, { onProgress: (step) => steps.push(step.text) }, way);
      expect(sentBytes).to.equal(3 * MB - held);
      expect(steps.join()).to.match(/Resuming model at \S+ MB of 3\S* MB/);
      expect(parts()).to.eql([]);
    });
  }

  it('arrives byte for byte after any edits of any files', async () => {
    const stretch = (most) =>
      fc
        .tuple(
          fc.constantFrom('noise', 'text', 'zeros', 'pattern'),
          fc.nat(),
          fc.oneof(
            fc.nat(20),
            fc.integer({ min: 1, max: most / 64 }).map((n) => n * 64),
            fc.nat(most),
          ),
        )
        .map(([kind, seed, length]) => {
          if (kind === 'noise') return noise(seed, length);
          return kind === 'text'
            ? text(seed, length)
            : Buffer.alloc(length, kind === 'zeros' ? 0 : `${seed}`);
        });
    const share = fc.oneof(
      fc.constantFrom(0, 1),
      fc.nat(1000).map((n) => n / 1000),
    );
    const edit = fc.record({
      at: share,
      gone: fc.nat(70_000),
      added: stretch(64_000),
      copyFrom: fc.option(share),
    });
    const file = fc.record({
      stretches: fc.array(stretch(640_000), { maxLength: 6, size: 'max' }),
      edits: fc.array(edit, { maxLength: 5 }),
      isRenamed: fc.boolean(),
    });
    let saved = 0;
    const property = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 3 }), async (files) => {
      const source = scratch(
        Object.fromEntries(files.map(({ stretches }, n) => [n, Buffer.concat(stretches)])),
      );
      await send(source);
      let size = 0;
      for (const [n, { stretches, edits, isRenamed }] of files.entries()) {
        let bytes = Buffer.concat(stretches);
        for (const { at, gone, added, copyFrom } of edits) {
          const copied =
            copyFrom === null
              ? added
              : bytes.subarray(Math.floor(copyFrom * bytes.length)).subarray(0, 99_999);
          bytes = spliced(bytes, Math.floor(at * bytes.length), gone, copied);
        }
        fs.rmSync(join(source, `${n}`));
        writeFiles(source, { [isRenamed ? `${n}.new` : n]: bytes });
        if (edits.length > 0) size += bytes.length;
      }
      // A wrong delta would be mended by sending the file again, which only the progress shows.
      const done = [];
      const { sentBytes } = await send(source, { onProgress: (step) => done.push(step.sentBytes) });
      expect(done).to.eql(done.toSorted((a, b) => a - b));
      expect(sentBytes).to.be.at.most(size);
      saved += size - sentBytes;
    });
    await fc.assert(property, { numRuns: 15 });
    expect(saved).to.be.above(MB);
  });

  it('goes on after the agent was killed, from as far as the part is sound', async () => {
    const source = scratch({ model: randomBytes(4 * MB) });
    const holding = holdAfter(3 * MB);
    const failure = failureOf(send(source));
    const [{ part }, pid] = [await holding, await agentPid(board)];
    kill(pid);
    expect((await failure).exitCode).to.equal(10);
    await waitFor('the agent to die', () => !isAlive(pid));
    overwrite(part, 2 * MB + 5, Buffer.alloc(4096));
    expect(await send(source)).to.include({ sentBytes: 2 * MB });
  });

  it('goes on in the middle of a delta', async () => {
    const [start, end] = [randomBytes(MB), randomBytes(MB)];
    const source = scratch({ model: Buffer.concat([start, end]) });
    await send(source);
    writeFiles(source, { model: Buffer.concat([randomBytes(2 * MB), end]) });
    const held = fs.statSync(await breakOff(source, MB)).size;
    expect((await send(source)).sentBytes).to.be.within(2 * MB - held, 2 * MB - held + 2000);
  });

  const UPSETS = {
    'its basis is pruned': [({ basis }) => fs.rmSync(basis), false],
    'its basis is damaged': [({ basis }) => overwrite(basis, MB - 9000, randomBytes(8)), true],
    'its basis is cut short': [({ basis }) => fs.truncateSync(basis, 1000), true],
    'its part is deleted': [({ part }) => fs.rmSync(dirname(part), { recursive: true }), true],
  };
  for (const [upset, [strike, isSentAgain]] of Object.entries(UPSETS)) {
    it(`arrives whole though ${upset} meanwhile`, async () => {
      const old = randomBytes(MB);
      const source = scratch({ model: old });
      await send(source);
      writeFiles(source, { model: Buffer.concat([randomBytes(MB), old]) });
      const holding = holdAfter(MB / 4);
      const sending = send(source);
      const { part, release } = await holding;
      const hash = createHash('sha256').update(old).digest('hex');
      strike({ part, basis: (await openFiles()).find((path) => path.includes(hash)) });
      release();
      const { sentBytes, sentFiles } = await sending;
      expect({ sentFiles, sentBytes }).to.eql({ sentFiles: 1, sentBytes: isSentAgain ? 3 * MB : MB });
      expect((await openFiles()).filter((path) => path.includes(hash))).to.eql([]);
    });
  }

  /** Strikes the release's copy of a file while that arrives. Nothing of such a copy may be left. */
  async function sendStruck(source, name, strike) {
    const folder = join(board.folder, 'apps', name, 'objects/arriving');
    const holding = holdAfter(MB);
    const sending = send(source, { name });
    const { release } = await holding;
    const copy = fs.existsSync(folder) && fs.readdirSync(folder).find((each) => each.length === 64);
    if (copy) strike(join(folder, copy));
    release();
    const failure = await sending.then(
      () => undefined,
      (error) => error,
    );
    expect(fs.existsSync(folder)).to.equal(false);
    return { wasStruck: Boolean(copy), failure };
  }

  it('never runs a copy that was spoilt as it arrived, and does without one that was deleted', async function () {
    const source = scratch({ model: randomBytes(2 * MB) });
    const spoilt = await sendStruck(source, 'early', (copy) => overwrite(copy, 5, randomBytes(8)));
    // A disk that clones needs no such copy.
    if (!spoilt.wasStruck) this.skip();
    expect(spoilt.failure.message).to.include('model does not match its hash');
    expect(await send(source, { name: 'early' })).to.include({ ok: true, sentBytes: 0 });
    writeFiles(source, { model: randomBytes(2 * MB) });
    expect(await sendStruck(source, 'early', fs.rmSync)).to.eql({ wasStruck: true, failure: undefined });
  });

  it('is refused if a file changes after it was hashed, though it keeps its size and has a basis', async () => {
    const source = scratch({ model: randomBytes(MB) });
    const { path } = await send(source);
    const before = fs.readFileSync(join(path, 'model'));
    overwrite(join(source, 'model'), 100, Buffer.from('hashed'));
    const build = await scanBuild(source);
    overwrite(join(source, 'model'), 100, Buffer.from('edited'));
    expect((await failureOf(deployRelease(board, build, { workspace: source }))).exitCode).to.equal(9);
    expect(fs.readFileSync(join(path, 'model')).equals(before)).to.equal(true);
    expect(parts()).to.eql([]);
  });

  it('leaves at most four parts, and none for more than a week', async () => {
    for (let count = 0; count < 6; count++) await breakOff(scratch({ model: randomBytes(MB) }), MB / 4);
    expect(parts()).to.have.length(4);
    for (const part of parts()) fs.utimesSync(part, new Date('2020-01-01'), new Date('2020-01-01'));
    await send(scratch({ other: randomUUID() }));
    expect(parts()).to.eql([]);
  });

  it('is right whatever became of the manifest that the board kept', async () => {
    const source = scratch({ a: 'a', model: randomBytes(MB / 4) });
    await send(source);
    for (const spoil of [
      (bytes) => bytes.subarray(0, 40),
      (bytes) => bytes.fill(255, 13, 30),
      (bytes) => bytes.fill(0, 20),
    ]) {
      for (const name of fs.readdirSync(uploads))
        fs.writeFileSync(join(uploads, name), spoil(fs.readFileSync(join(uploads, name))));
      overwrite(join(source, 'model'), 100, randomBytes(8));
      expect((await send(source)).sentBytes).to.be.below(2000);
    }
  });

  it('is a page of the manifest for a file that changes, comes or goes among 20,000', async () => {
    const entryFor = (n) => ({
      path: `src/d${n >> 5}/f${n}.py`,
      kind: 'file',
      mode: 0o644,
      size: n,
      content: noise(n, 32).toString('hex'),
    });
    const before = Array.from({ length: 20_000 }, (_, n) => entryFor(n));
    const start = { id: '', knownPages: Buffer.concat([...pagesOf(before)].map(nameOfPage)) };
    expect(start.knownPages.length).to.be.below(6000);
    for (const entries of [
      before.with(9000, { ...before[9000], size: 1 }),
      before.toSpliced(5, 0, entryFor(-1)),
      before.slice(1),
    ]) {
      let bytes = 0;
      for await (const { text: sent, pages } of batchesOf(start, { entries, digest: '' }))
        bytes += sent.length + 2 * pages.length;
      expect(bytes).to.be.below(20_000);
    }
  });

  it('is compressed only if it shrinks and the link is the limit', async () => {
    const isCompressed = async (megabits, bytes) =>
      (await new Compressor(() => megabits * 125).compressed(bytes)) !== undefined;
    const source = fs.readFileSync(new URL(import.meta.url));
    // Like weights in floating point, which lose a few percent.
    const weights = Buffer.from(
      Float32Array.from(noise(1, 50_000), (byte, at) => Math.sin(byte + at)).buffer,
    );
    expect({
      sourceOnWifi: await isCompressed(40, source),
      sourceOnGigabit: await isCompressed(1000, source),
      noiseOnWifi: await isCompressed(40, noise(1, MB)),
      weightsOnEthernet: await isCompressed(100, weights),
      weightsOnModem: await isCompressed(1, weights),
    }).to.eql({
      sourceOnWifi: true,
      sourceOnGigabit: false,
      noiseOnWifi: false,
      weightsOnEthernet: false,
      weightsOnModem: true,
    });
  });
});
