import { execFile } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { VERSION } from '../../shared/version.ts';
import { MOSS, newUser, ROOT } from '../support/moss.ts';
import { scratch } from '../support/scratch.ts';

describe('starting moss', () => {
  /** A copy with no cache yet. */
  function install() {
    const folder = scratch({ 'moss.mjs': readFileSync(MOSS) });
    const filter = (path) => basename(path) !== 'cache';
    cpSync(join(ROOT, 'dist/cli'), join(folder, 'cli'), { recursive: true, filter });
    const version = async () => {
      const printed = await promisify(execFile)(process.execPath, [join(folder, 'moss.mjs'), '--version']);
      expect(printed).to.deep.equal({ stdout: `${VERSION}\n`, stderr: '' });
    };
    return { version, cache: join(folder, 'cli/cache') };
  }

  it('leaves whole caches when several start at once, and replaces one that V8 refuses', async () => {
    const { version, cache } = install();
    await Promise.all([version(), version(), version()]);
    const folder = join(cache, `${process.version}-${process.arch}`);
    const names = readdirSync(folder);
    expect(names).not.to.be.empty;
    for (const name of names) expect(name).to.match(/\.js$/);

    const spoilt = join(folder, names[0]);
    writeFileSync(spoilt, 'from another V8');
    await version();
    expect(readFileSync(spoilt, 'latin1')).not.to.equal('from another V8');
    await version();
  });

  it('runs where no cache can be written', async () => {
    const { version, cache } = install();
    writeFileSync(cache, 'not a folder');
    await version();
  });

  it('does not exit with 0 when a command waits for what can never come', async () => {
    const user = newUser({
      'app.log': 'fps=30\n',
      'never.cjs': `require('node:fs/promises').open = () => new Promise(() => {});`,
    });
    const env = { NODE_OPTIONS: '--require ./never.cjs' };
    const { code, stderr } = await user.moss(['check', '--log', 'app.log'], { env });
    expect(stderr).to.include('The command stopped before it had finished.');
    expect(code).to.equal(9);
  });
});
