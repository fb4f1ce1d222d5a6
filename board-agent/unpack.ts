// The frame of agent.cjs. The agent is one file, which holds its chunks as text, so that a command parses only
// what it runs: `start` and `relay` need a hundredth of it, and the resident agent half.
import { Script } from 'node:vm';

/** Both are filled in by the build. */
declare const CHUNKS: Record<string, string>;
declare const MAIN_CHUNK: string;

const loaded = new Map<string, { exports: unknown }>();

function requireChunk(path: string): unknown {
  const filename = path.slice('./'.length);
  const source = path.startsWith('./') ? CHUNKS[filename] : undefined;
  if (source === undefined) return require(path);
  const known = loaded.get(filename);
  if (known) return known.exports;
  const chunk = { exports: {} };
  new Script(source, { filename }).runInThisContext()(chunk, requireChunk, __filename);
  loaded.set(filename, chunk);
  return chunk.exports;
}

requireChunk(`./${MAIN_CHUNK}`);
