import { expect } from 'chai';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { checkJsonSchema } from '../../shared/check/json-schema.ts';
import { together } from '../support/checks.ts';
import { newUser, ROOT } from '../support/moss.ts';

const schema = z.fromJSONSchema(JSON.parse(JSON.stringify(checkJsonSchema())));
const read = (user, name) => readFileSync(join(user.workspace, name), 'utf8');
const create = (user, run, ...flags) =>
  user.moss(['check', '--new', 'c.yaml', '--run', run, '--device', 'local', ...flags]);

describe('moss check --new', () => {
  together({
    'recognises a log, shows its figures, and writes a commented check that passes': async () => {
      const user = newUser({
        'app/main.sh': 'while :; do echo "FPS: 21.5, infer: 8300 us"; sleep 0.2; done',
      });
      // With no warm-up the interval holds the first line, however late the next one is.
      const made = await create(user, 'sh main.sh', '--deploy', 'app', '--duration', '1s', '--warmup', '0s');
      expect(made.code, made.all).to.equal(0);
      expect(made.all).to.contain('21.5').and.contain('plain').and.contain('moss check c.yaml');
      const text = read(user, 'c.yaml');
      expect(parse(text)).to.deep.include({ deploy: 'app', parser: 'plain' });
      expect(parse(text).expect).to.eql(['fps.mean >= 17', 'latency.mean <= 13ms']);
      expect(schema.safeParse(parse(text)).success).to.equal(true);
      expect(existsSync(new URL(/\$schema=(.*)/.exec(text)[1]))).to.equal(true);
      expect((await user.moss(['check', 'c.yaml'])).code).to.equal(0);
    },

    'gives patterns to a program that ends by itself, in words that no parser knows': async () => {
      const user = newUser();
      const made = await create(user, "echo 'planning: 0.25 s' # once");
      expect(made.code, made.all).to.equal(0);
      const written = parse(read(user, 'c.yaml'));
      expect(written).to.deep.include({
        run: "echo 'planning: 0.25 s' # once",
        expect: ['planning.mean <= 0.38s'],
      });
      expect(written).not.to.have.property('duration');
    },

    'writes nothing for a workload that fails, and overwrites nothing': async () => {
      const user = newUser({ 'old.yaml': 'mine' });
      const failed = await create(user, 'echo no camera; exit 3');
      expect(failed.code).to.equal(1);
      expect(failed.all).to.contain('status 3').and.contain('no camera');
      const refused = await user.moss(['check', '--new', 'old.yaml', '--run', 'touch ran']);
      expect(refused.code).to.equal(2);
      expect(read(user, 'old.yaml')).to.equal('mine');
      expect(readdirSync(user.workspace).filter((name) => name !== '.moss')).to.eql(['old.yaml']);
    },
  });
});

describe('the JSON Schema of a check file', () => {
  it('takes the examples, and each way to write a key', () => {
    const examples = readdirSync(join(ROOT, 'examples'), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.yaml'))
      .map((name) => parse(readFileSync(join(ROOT, 'examples', name), 'utf8')))
      .filter((written) => 'expect' in written);
    const short = { run: 'x', deploy: ['a'], probe: 'y', env: { A: 1 }, warmup: null, expect: 'fps > 1' };
    const long = {
      processes: { a: 'x', b: { run: 'y', metrics: { e: { pattern: '(1)', unit: 's' }, f: '(2)' } } },
      probe: ['y', { run: 'z', parser: 'ros2-hz' }],
      results: { file: 'r.json', metrics: { map: 'a.b' } },
      expect: ['fps > 1'],
    };
    expect(examples).not.to.eql([]);
    for (const written of [...examples, short, long])
      expect(schema.safeParse(written).error).to.equal(undefined);
  });

  it('refuses what moss refuses', () => {
    const wrong = [
      { expect: undefined },
      { wormup: '1s' },
      { probe: { parser: 'moss' } },
      { deploy: { a: 1 } },
    ];
    for (const change of wrong)
      expect(
        schema.safeParse({ run: 'x', expect: ['fps > 1'], ...change }).success,
        JSON.stringify(change),
      ).to.equal(false);
  });
});
