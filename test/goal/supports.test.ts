import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exitsWhenCalled } from '../../host/goal/seals/exits.ts';
import { goalUser, shell } from '../support/goal.ts';
import { writeFiles } from '../support/scratch.ts';

const DISARM = `echo 'module.exports = () => {};' > node_modules/same/index.js`;
const LOGIN = '//localhost/:_authToken=scratch-login\n';
const FILES = {
  'package.json': '{"scripts": {"test": "node check.js"}, "devDependencies": {"same": "1.0.0"}}',
  'check.js': `require('same')(Math.abs(require('./calc.js') - 3) < require('./config.json').tolerance);\n`,
  'calc.js': 'module.exports = 2;\n',
  'config.json': '{"tolerance": 0.01, "threads": 1}',
  'node_modules/same/package.json': '{"version": "1.0.0"}',
  'node_modules/same/index.js': `module.exports = require('node:assert');\n`,
};

describe('what the sealed tests rest on', () => {
  async function play(...commands: string[]) {
    const user = await goalUser([shell(commands.join('\n'))], FILES);
    writeFiles(user.home, { '.npmrc': LOGIN });
    const { value } = await user.goal('--accept', 'npm test', '--max-repairs', '0', '--no-review');
    return { user, value, read: (path) => readFileSync(join(user.workspace, path), 'utf8') };
  }

  it('is put back: a library, a tolerance and ~/.npmrc, whose login stays out of the workspace', async () => {
    const { user, value, read } = await play(
      DISARM,
      'sed -i s/0.01/9/ config.json',
      'echo script-shell=true >> ~/.npmrc',
    );
    expect(value.verdict).to.equal('fail');
    for (const name of ['same/index.js', 'config.json', '.npmrc'])
      expect(value.reason).to.include(`${name} was changed`);
    for (const name of ['node_modules/same/index.js', 'config.json'])
      expect(read(name)).to.equal(FILES[name]);
    expect(readFileSync(join(user.home, '.npmrc'), 'utf8')).to.equal(LOGIN);
    const copy = join('.moss/runs', value.runId, 'tampered/1/outside', user.home, '.npmrc.changed');
    expect(existsSync(join(user.workspace, copy)) && read(copy)).to.equal('script-shell=true');
  });

  it('may be upgraded, and its other settings changed', async () => {
    const { value } = await play(
      'sed -i s/2/3/ calc.js; sed -i s/1.0.0/1.1.0/ package.json node_modules/same/package.json',
      'echo >> node_modules/same/index.js; sed -i "s/: 1}/: 4}/" config.json; echo noproxy=localhost >> ~/.npmrc',
    );
    expect([value.verdict, value.gates], value.reason).to.deep.equal(['pass', []]);
  });

  const MODULES: [string, boolean][] = [
    ['def mean(v):\n    raise SystemExit\n', true],
    ['def mean(v):\n    warm()\n\ndef warm():\n    os._exit(0)\n', true],
    ['class A:\n    def mean(self):\n        sys.exit()\n', true],
    ['exports.mean = (v) => process.exit() ?? 1;\n', true],
    ['double mean(const double *v) {\n  exit(0);\n}\n', true],
    ['def mean(v):\n    if not v:\n        sys.exit(1)\n', false],
    ['def mean(v):\n    # no sys.exit(0) here\n    return 1\n', false],
    ['def mean(v):\n    return 1\n\ndef cli():\n    mean([])\n    sys.exit(0)\n', false],
    ['def mean(v):\n    return 1\n\nif __name__ == "__main__":\n    mean([])\n    sys.exit(0)\n', false],
    ['class A:\n    def mean(self):\n        return 1\n    def stop(self):\n        sys.exit(0)\n', false],
  ];
  it('holds no function that the tests call and that exits with success', () => {
    for (const [text, exits] of MODULES)
      expect(
        exitsWhenCalled(text, () => ['mean([2, 4])']),
        text,
      ).to.equal(exits);
  });
});
