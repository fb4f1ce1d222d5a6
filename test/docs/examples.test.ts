import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { parse } from 'yaml';
import { parseCheck } from '../../host/check/definition/check.ts';
import { scratch } from '../support/scratch.ts';

/** The named fields of the first two frames. */
async function resultsOf({ run, same }, cwd: string, seed: number): Promise<string[]> {
  const env = { ...process.env, MOSS_SEED: String(seed) };
  const child = spawn('sh', ['-c', `exec ${run}`], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'exit');
  const results: string[] = [];
  for await (const line of createInterface({ input: child.stdout })) {
    const fields = line.split(' ').filter((word) => [same.by, ...same.metrics].includes(word.split('=')[0]));
    if (results.push(fields.join(' ')) === 2) break;
  }
  child.kill();
  await closed;
  return results;
}

describe('the examples of same:', function () {
  this.timeout(120_000);

  for (const name of ['detector', 'tracker']) {
    it(`the ${name} builds, and its results follow from the seed`, async () => {
      const dir = scratch({});
      cpSync(fileURLToPath(new URL(`../../examples/${name}`, import.meta.url)), dir, { recursive: true });
      const check = parseCheck(parse(readFileSync(join(dir, `${name}.yaml`), 'utf8')), dir);
      const cwd = join(dir, 'app');
      if (check.build) execFileSync('sh', ['-c', check.build], { cwd });
      const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => resultsOf(check, cwd, seed)));
      expect(first).to.have.length(2);
      for (const line of first) expect(line).to.match(/^id=\d+( \w+=-?[\d.]+){3}$/);
      expect(again).to.deep.equal(first);
      expect(other).to.have.length(2).and.not.deep.equal(first);
    });
  }
});
