import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { readList, writeList } from '../../board-agent/releases/stored.ts';
import { scratch } from '../support/scratch.ts';

describe('a long list on a board', () => {
  const file = join(scratch(), 'list.json');
  const read = () => [...readList(file, 'deployed', '"],["').items];

  it('is plain JSON, and reads back whole whatever its names look like', async () => {
    const name = fc
      .array(fc.constantFrom('"],["', '],[', '"],[', '模型', '\\', 'a'.repeat(50)))
      .map((it) => it.join(''));
    const property = fc.asyncProperty(fc.array(name, { minLength: 1 }), async (names) => {
      const pairs = Array.from({ length: 3000 }, (_, at) => [names[at % names.length], `${at}`.padEnd(64)]);
      await writeList(file, { build: names[0] }, 'deployed', pairs);
      expect(JSON.stringify(read())).to.equal(JSON.stringify(pairs));
      expect(JSON.parse(readFileSync(file, 'utf8'))).to.include({ version: 1, build: names[0] });
    });
    await fc.assert(property, { numRuns: 8 });
  });

  it('is refused if it has been cut short', async () => {
    await writeList(file, {}, 'deployed', [['a', 'b']]);
    truncateSync(file, readFileSync(file).length - 2);
    expect(read).to.throw('is damaged');
  });
});
