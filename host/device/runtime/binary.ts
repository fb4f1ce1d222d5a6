// A Node on this machine, ready to be sent to a board.
import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { archOf, compareVersions, type Needs } from './userland.ts';

export interface Binary extends Needs {
  path: string;
  sizeBytes: number;
  sha256: string;
}

const SYMBOL_VERSION = 'GLIBC_2.';
/** Enough to hold a symbol version that two chunks share. */
const OVERLAP = 16;

function glibcVersionsIn(bytes: Buffer): string[] {
  const versions: string[] = [];
  for (let at = bytes.indexOf(SYMBOL_VERSION); at >= 0; at = bytes.indexOf(SYMBOL_VERSION, at + 1)) {
    versions.push(
      ...(/^GLIBC_(2\.\d+)[.\0]/.exec(bytes.toString('latin1', at, at + OVERLAP))?.slice(1) ?? []),
    );
  }
  return versions;
}

/** Reads the file once, in flat memory. The glibc that it needs is the newest that its symbols name. */
export async function inspectBinary(path: string): Promise<Binary> {
  if (!statSync(path).isFile()) throw new Error(`${path} is not a file.`);
  const hash = createHash('sha256');
  const versions: string[] = [];
  let arch: string | undefined;
  let sizeBytes = 0;
  let tail: Buffer = Buffer.alloc(0);
  const chunks: AsyncIterable<Buffer> = createReadStream(path, { highWaterMark: 1024 * 1024 });
  for await (const chunk of chunks) {
    if (sizeBytes === 0) arch = archOf(chunk);
    sizeBytes += chunk.length;
    hash.update(chunk);
    versions.push(
      ...glibcVersionsIn(Buffer.concat([tail, chunk.subarray(0, OVERLAP)])),
      ...glibcVersionsIn(chunk),
    );
    tail = chunk.subarray(-OVERLAP);
  }
  return {
    path,
    sizeBytes,
    sha256: hash.digest('hex'),
    arch,
    glibc: versions.toSorted(compareVersions).at(-1),
  };
}
