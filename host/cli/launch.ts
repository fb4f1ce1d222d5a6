#!/usr/bin/env node
// The `moss` binary. Parsing and compiling took most of a short command's time, so this runs the chunks of
// dist/cli/ from V8's code cache. Node 20 has no such cache of its own, and none that ES modules can use.
//
// A cache is code. It therefore lives beside the chunks and nowhere else: whoever can write it could as well
// change moss itself. Where that folder is not the user's own, moss runs without.
import type { Script } from 'node:vm';

// `import` would load all that these modules otherwise load on demand.
const fs = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const vm = process.getBuiltinModule('node:vm');

const CHUNKS_URL = new URL('cli/', import.meta.url).href;
const CHUNKS = fileURLToPath(CHUNKS_URL);
/** V8 compares only the length of a cache's source, so each chunk's name must hold a hash of its content. */
const CACHE = `${CHUNKS}cache/${process.version}-${process.arch}/`;
const RENEWAL_CHANCE = 1 / 16;
const WORTHWHILE_GROWTH = 1.05;

/** The chunk that holds main.ts, filled in by the build. */
declare const MAIN_CHUNK: string;

const requireFromNode = createRequire(import.meta.url);
const loaded = new Map<string, { script: Script; cachedBytes: number; exports: unknown }>();

function readCache(name: string): Buffer | undefined {
  try {
    return fs.readFileSync(CACHE + name);
  } catch {
    return undefined;
  }
}

function requireChunk(path: string): unknown {
  if (!path.startsWith('./') || !path.endsWith('.js')) return requireFromNode(path);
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
function writeCache(name: string, data: Buffer): void {
  const draft = `${CACHE}${name}.${Math.random()}`;
  try {
    fs.writeFileSync(draft, data, { mode: 0o644, flush: true });
    fs.renameSync(draft, CACHE + name);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/**
 * V8 compiles a function at its first call, so caches are made at exit, and grow with what moss is used for.
 * Finding out whether they have grown takes time: it is done when a chunk has none, and otherwise now and then.
 */
function saveCaches(): void {
  const isComplete = [...loaded.values()].every(({ cachedBytes }) => cachedBytes > 0);
  if (isComplete && Math.random() > RENEWAL_CHANCE) return;
  try {
    if (process.getuid && fs.statSync(CHUNKS).uid !== process.getuid()) return;
    fs.mkdirSync(CACHE, { recursive: true, mode: 0o755 });
    for (const [name, { script, cachedBytes }] of loaded) {
      const data = script.createCachedData();
      if (data.length > cachedBytes * WORTHWHILE_GROWTH) writeCache(name, data);
    }
  } catch {
    // A read-only or full disk costs time only.
  }
}

process.once('exit', saveCaches);
try {
  requireChunk(`./${MAIN_CHUNK}`);
} catch (error) {
  // Left to Node this would exit with 1, which reads as FAIL.
  process.exitCode = 9;
  console.error(`moss: It cannot start: ${String(error)}\nNext: Install moss again.`);
}
