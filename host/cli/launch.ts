#!/usr/bin/env node
// The `moss` binary. It runs the chunks of dist/cli/ from V8's code cache, without which `device exec` would miss its
// target (docs/performance.md). Node 20 has no such cache of its own, and none that ES modules can use.
//
// A cache is code. It is therefore read only from a folder that is the user's, and that nobody else can enter.
import type { Script } from 'node:vm';

// `import` would load all that these modules otherwise load on demand.
const fs = process.getBuiltinModule('node:fs');
const paths = process.getBuiltinModule('node:path');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const vm = process.getBuiltinModule('node:vm');

/** The chunk that holds main.ts, filled in by the build. Its name differs between any two builds. */
declare const MAIN_CHUNK: string;

const CHUNKS_URL = new URL('cli/', import.meta.url).href;
const CHUNKS = fileURLToPath(CHUNKS_URL);
const RENEWAL_CHANCE = 1 / 16;
const WORTHWHILE_GROWTH = 1.05;
const KEPT_BUILDS = 4;
const BUILD_NAME = /^main-\w+\.js-v\d/;

const loaded = new Map<string, { script: Script; cachedBytes: number; exports: unknown }>();

function cacheFolder(): string | undefined {
  const { MOSS_CODE_CACHE, XDG_CACHE_HOME = '', LOCALAPPDATA = '', HOME = '' } = process.env;
  const platformFolder = process.platform === 'win32' ? LOCALAPPDATA : XDG_CACHE_HOME;
  const usual = paths.join(
    paths.isAbsolute(platformFolder) ? platformFolder : paths.join(HOME, '.cache'),
    'moss',
    'code',
  );
  const folder = MOSS_CODE_CACHE || usual;
  // Any other word, such as "off", names no folder: a checkout could supply a relative one.
  return paths.isAbsolute(folder)
    ? paths.join(folder, `${MAIN_CHUNK}-${process.version}-${process.arch}`)
    : undefined;
}

function isPrivate(folder: string): boolean {
  try {
    const found = fs.lstatSync(folder);
    const isOwn = !process.getuid || (found.uid === process.getuid() && (found.mode & 0o077) === 0);
    return found.isDirectory() && isOwn;
  } catch {
    return false;
  }
}

const CACHE = cacheFolder();
const hasCache = CACHE !== undefined && isPrivate(CACHE);

/** V8 is done with one cache before the next is read, and a buffer for each would cost more than the reading. */
const room = Buffer.allocUnsafeSlow(2 ** 18);

/** V8 compares only the length of a cache's source, so each chunk's name must hold a hash of its content. */
function readCache(name: string): Buffer | undefined {
  let fd: number | undefined;
  try {
    if (!hasCache) return undefined;
    fd = fs.openSync(`${CACHE}/${name}`, 'r');
    const length = fs.readSync(fd, room, 0, room.length, 0);
    return length < room.length ? room.subarray(0, length) : fs.readFileSync(fd);
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

function requireOther(path: string): unknown {
  return (
    process.getBuiltinModule(path) ??
    process.getBuiltinModule('node:module').createRequire(import.meta.url)(path)
  );
}

function requireChunk(path: string): unknown {
  if (!path.startsWith('./') || !path.endsWith('.js')) return requireOther(path);
  const name = path.slice('./'.length);
  const known = loaded.get(name);
  if (known) return known.exports;
  const filename = CHUNKS + name;
  const cachedData = readCache(name);
  const script = new vm.Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData });
  const cachedBytes = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
  const module = { script, cachedBytes, exports: {} };
  script.runInThisContext()(module, requireChunk, CHUNKS_URL + name);
  loaded.set(name, module);
  return module.exports;
}

/** V8 trusts a cache's content, so no other process and no power cut may ever leave half of one. */
function writeCache(path: string, data: Buffer): void {
  const draft = `${path}.${Math.random()}`;
  try {
    fs.writeFileSync(draft, data, { mode: 0o600, flush: true });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Makes this build's folder, and removes those of all but the latest few builds. */
function makeFolder(folder: string): void {
  let existing = folder;
  while (!fs.existsSync(existing) && existing !== paths.dirname(existing)) existing = paths.dirname(existing);
  // Under sudo, HOME may still be the user's, who could not write to what root made there.
  if (process.getuid && fs.statSync(existing).uid !== process.getuid()) return;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const others = fs
    .readdirSync(paths.dirname(folder))
    .filter((name) => BUILD_NAME.test(name) && name !== paths.basename(folder))
    .map((name) => paths.join(paths.dirname(folder), name))
    .toSorted((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs);
  for (const old of others.slice(KEPT_BUILDS - 1)) fs.rmSync(old, { recursive: true, force: true });
}

/** A cache begins with a hash of V8's flags, and is of use only under the same ones. */
const markOfFlags = (): Buffer => new vm.Script('').createCachedData();
const FIRST_FLAGS = markOfFlags();

/**
 * V8 compiles a function at its first call, so caches are made at exit, and grow with what moss is used for.
 * Finding out whether they have grown takes time: it is done when a chunk has none, and otherwise now and then.
 */
function saveCaches(folder: string): void {
  const isComplete = [...loaded.values()].every(({ cachedBytes }) => cachedBytes > 0);
  if (isComplete && Math.random() > RENEWAL_CHANCE) return;
  if (!markOfFlags().equals(FIRST_FLAGS)) return;
  try {
    if (!hasCache) makeFolder(folder);
    if (!isPrivate(folder)) return;
    for (const [name, { script, cachedBytes }] of loaded) {
      const data = script.createCachedData();
      if (data.length > cachedBytes * WORTHWHILE_GROWTH) writeCache(paths.join(folder, name), data);
    }
  } catch {
    // A read-only or full disk costs time only.
  }
}

if (CACHE !== undefined) process.once('exit', () => saveCaches(CACHE));
try {
  requireChunk(`./${MAIN_CHUNK}`);
} catch (error) {
  // Left to Node this would exit with 1, which reads as FAIL.
  process.exitCode = 9;
  console.error(`moss: It cannot start: ${String(error)}\nNext: Install moss again.`);
}
