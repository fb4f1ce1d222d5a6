import { spawn } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { join } from 'node:path';
import { mock } from 'node:test';
import { expect } from 'chai';
import fc from 'fast-check';
import { scanBuild } from '../../host/device/deploy/build.ts';
import { configDir } from '../../host/workspace/config-dir.ts';
import { fileSystemTime, presentEra } from '../../shared/file-clock.ts';
import { HashCache } from '../../shared/hash-cache.ts';
import { HashTable } from '../../shared/hash-table.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

/** Large enough to be worth remembering. */
const SIZE = 2 ** 21;
const LONG_AGO = new Date('2020-01-01');

/** Stands in for another kernel, by changing what one of its calls gives. */
function alter(call, change) {
  const real = fs[call];
  mock.method(fs, call, (...args) => change(real(...args), ...args));
  syncBuiltinESMExports();
}

/** Has every ctime pass through `stamp`. */
function stampWith(stamp) {
  for (const call of ['statSync', 'lstatSync', 'fstatSync'])
    alter(call, (stats) => stats && Object.assign(stats, { ctimeMs: stamp(stats.ctimeMs) }));
}

function stepClock(ms) {
  const real = Date.now;
  mock.method(Date, 'now', () => real() + ms);
}

function restore() {
  mock.reset();
  syncBuiltinESMExports();
}

async function model(size = SIZE) {
  const [file, cache] = [join(scratch({ model: randomBytes(size) }), 'model'), join(scratch(), 'hashes')];
  const it = {
    file,
    cache,
    /** Keeps the size, the inode and the mtime. */
    forge: () => {
      fs.writeFileSync(file, randomBytes(8), { flag: 'r+' });
      fs.utimesSync(file, LONG_AGO, LONG_AGO);
    },
    settled: () =>
      waitFor('the next tick', () => fileSystemTime(`${cache}.probe`) > fs.lstatSync(file).ctimeMs),
    pass: async () => {
      const hashes = new HashCache(cache);
      const { sha256 } = await hashes.hash(file, fs.lstatSync(file));
      await hashes.save();
      return sha256;
    },
    isKnown: () => new HashCache(cache).known(fs.lstatSync(file)) !== undefined,
    truth: () => hash('sha256', fs.readFileSync(file)),
  };
  it.forge();
  await it.settled();
  return it;
}

async function remembered() {
  const it = await model();
  await it.pass();
  expect(it.isKnown()).to.equal(true);
  return it;
}

describe('the hash cache', () => {
  afterEach(restore);

  it('gives the true hash after any edits that keep size and mtime, however soon they follow', async () => {
    const { file, forge, pass, truth, settled } = await remembered();
    function replace() {
      fs.writeFileSync(`${file}.new`, randomBytes(SIZE));
      fs.utimesSync(`${file}.new`, LONG_AGO, LONG_AGO);
      fs.renameSync(`${file}.new`, file);
    }
    const steps = { forge, replace, settled, pass: async () => expect(await pass()).to.equal(truth()) };
    const names = fc.array(fc.constantFrom('forge', 'replace', 'settled', 'pass'), { maxLength: 5 });
    const property = fc.asyncProperty(names, async (some) => {
      for (const name of [...some, 'pass']) await steps[name]();
    });
    await fc.assert(property, { numRuns: 12 });
  });

  it('is not fooled by two edits within one tick', async () => {
    const { forge, pass, truth } = await model();
    const tick = Date.now() - 0.25;
    stampWith(() => tick);
    await pass();
    forge();
    expect(await pass()).to.equal(truth());
  });

  it('is not fooled by an edit during the read', async () => {
    const { forge, pass, truth } = await model();
    let edits = 1;
    alter('readSync', (count) => (count > 100_000 && edits-- > 0 && forge(), count));
    expect(await pass()).not.to.equal(truth());
    expect(await pass()).to.equal(truth());
  });

  it('is not fooled by writes through a mapping, which leave no ctime', async () => {
    const { file, pass, truth, settled } = await model();
    const script = `import ctypes, os, sys
mmap = ctypes.CDLL(None).mmap
mmap.restype = ctypes.c_void_p
fd = os.open(sys.argv[1], os.O_RDWR)
page = mmap(None, ctypes.c_size_t(4096), 3, 1, fd, ctypes.c_long(0))
os.close(fd)
for line in sys.stdin: ctypes.memmove(page, line.encode(), 4); print(flush=True)`;
    const writer = spawn('python3', ['-c', script, file]);
    try {
      for (const word of ['slow', 'fast']) {
        writer.stdin.write(`${word}\n`);
        await once(writer.stdout, 'data');
        await settled();
        expect(await pass()).to.equal(truth());
      }
    } finally {
      writer.kill();
    }
  });

  const doubts = {
    'a file that is open for writing': ({ file }) => {
      const fd = fs.openSync(file, 'r+');
      return () => fs.closeSync(fd);
    },
    'times in whole seconds': () =>
      stampWith((ms) => (ms < Date.now() - 1 ? Math.floor(ms / 1000) * 1000 - 1000 : ms)),
    ...Object.fromEntries(
      Object.entries({
        FAT: 0x4d44,
        exFAT: 0x2011bab0,
        FUSE: 0x65735546,
        NFS: 0x6969,
        tmpfs: 0x01021994,
      }).map(([name, type]) => [
        name,
        ({ file }) => alter('statfsSync', (found, path) => (path === file ? { type } : found)),
      ]),
    ),
  };
  for (const [name, arrange] of Object.entries<any>(doubts)) {
    it(`remembers nothing of ${name}`, async () => {
      const it = await model();
      const undo = arrange(it);
      expect(await it.pass()).to.equal(it.truth());
      undo?.();
      expect(it.isKnown()).to.equal(false);
    });
  }

  const breaks = {
    'the clock steps back': () => stepClock(-1000),
    'the clock steps forward': () => stepClock(1000),
    // What was not yet on the disk is lost, under the same times.
    'a power cut, and a boot into the very same date': () =>
      alter('readFileSync', (text, path) => (String(path).endsWith('boot_id') ? 'another\n' : text)),
  };
  for (const [name, happen] of Object.entries(breaks)) {
    it(`forgets everything after ${name}`, async () => {
      const { isKnown, pass } = await remembered();
      happen();
      expect(isKnown()).to.equal(false);
      await pass();
      expect(isKnown()).to.equal(true);
    });
  }

  it('remembers a file that is dated far ahead of the clock, until the clock draws near', async () => {
    const { file, pass, isKnown } = await model();
    const [own, ahead] = [fs.lstatSync(file).ctimeMs, Date.now() + 3_900_000.5];
    stampWith((ms) => (ms === own ? ahead : ms));
    await pass();
    expect(isKnown()).to.equal(true);
    stepClock(600_000);
    mock.method(
      os,
      'uptime',
      (
        (real) => () =>
          real() + 600
      )(os.uptime),
    );
    syncBuiltinESMExports();
    expect(isKnown()).to.equal(false);
  });

  it('takes nothing from a damaged or foreign file, and works where it cannot write one', async () => {
    const { cache, isKnown, pass, truth } = await remembered();
    const sound = fs.readFileSync(cache);
    const flipped = [...sound.keys()].map((at) => Buffer.from(sound).fill(sound[at] ^ 1, at, at + 1));
    for (const bytes of [
      ...flipped,
      sound.subarray(0, -1),
      Buffer.alloc(sound.length),
      '',
      '{"version":2}\n',
    ]) {
      fs.rmSync(cache);
      fs.writeFileSync(cache, bytes);
      expect(isKnown()).to.equal(false);
    }
    fs.copyFileSync((await remembered()).cache, cache);
    expect(isKnown()).to.equal(false);
    fs.rmSync(cache);
    fs.mkdirSync(cache);
    expect(await pass()).to.equal(truth());
  });

  it('holds thousands of files, the latest row for each, over several passes', async () => {
    const file = join(scratch(), 'hashes');
    const stamp = (n, pass) => ({ ino: n * 4096, dev: 1, size: n, mtimeMs: 1, ctimeMs: n % 2 ? pass : 0 });
    const sumOf = (it) => hash('sha256', JSON.stringify(it));
    for (const pass of [0, 1, 2]) {
      const table = new HashTable(file, presentEra());
      const stamps = Array.from({ length: 3000 }, (_, n) => stamp(n, pass));
      const missed = stamps.filter((it) => table.get(it) === undefined);
      expect(missed).to.have.length(pass === 0 ? 3000 : 1500);
      for (const it of missed) table.set(it, sumOf(it));
      expect(stamps.filter((it) => table.get(it) !== sumOf(it))).to.eql([]);
      await table.write(file);
    }
  });

  it("spares a build's second scan all reading, and lies outside the workspace", async () => {
    const root = scratch(Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`f${n}`, `${n}`])));
    await model();
    const { digest } = await scanBuild(root);
    const opened: string[] = [];
    alter('openSync', (fd, path) => (opened.push(String(path)), fd));
    expect((await scanBuild(root)).digest).to.equal(digest);
    expect(opened.filter((path) => path.startsWith(`${root}/f`))).to.eql([]);
    expect(fs.readdirSync(root)).to.have.length(50);
    expect(fs.readdirSync(join(configDir(), 'hashes'))).not.to.be.empty;
  });
});
