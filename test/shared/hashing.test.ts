import { createHash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect } from 'chai';
import { hashFile } from '../../shared/hashing.ts';
import { scratch } from '../support/scratch.ts';

describe("a file's hash", () => {
  it('covers every byte, at each edge of a piece and with several files read at once', async () => {
    const sizes = [0, 1, 2].flatMap((pieces) => [0, 1, 2 ** 18 - 1].map((more) => pieces * 2 ** 18 + more));
    const contents = sizes.map((size) => randomBytes(size));
    const found = await Promise.all(contents.map((bytes) => hashFile(join(scratch({ bytes }), 'bytes'))));
    expect(found).to.deep.equal(
      contents.map((bytes) => ({
        sha256: createHash('sha256').update(bytes).digest('hex'),
        size: bytes.length,
      })),
    );
  });
});
