import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { VERSION } from '../../shared/version.ts';
import { newUser } from '../support/moss.ts';
import { writeFiles } from '../support/scratch.ts';

describe('starting moss', () => {
  /** A user with no cache yet. */
  function newcomer() {
    const user = newUser({}, { MOSS_CODE_CACHE: undefined });
    const version = async (env = {}) =>
      expect(await user.moss(['--version'], { env })).to.include({ stdout: `${VERSION}\n`, stderr: '' });
    return { user, version, cache: join(user.home, '.cache/moss/code') };
  }

  it('leaves whole caches when several start at once, and replaces one that V8 refuses', async () => {
    const { version, cache } = newcomer();
    await Promise.all([version(), version(), version()]);
    const folder = join(cache, readdirSync(cache)[0]);
    const names = readdirSync(folder);
    expect(names).not.to.be.empty;
    for (const name of names) expect(name).to.match(/\.js$/);

    const spoilt = join(folder, names[0]);
    writeFileSync(spoilt, 'from another V8');
    chmodSync(folder, 0o777);
    await version();
    expect(readFileSync(spoilt, 'latin1'), 'in a folder that is open to others').to.equal('from another V8');
    chmodSync(folder, 0o700);
    await version();
    expect(readFileSync(spoilt, 'latin1')).not.to.equal('from another V8');
  });

  it("writes no cache under the V8 flags that a check's own patterns need", async () => {
    const { user, cache } = newcomer();
    writeFiles(user.workspace, {
      'app.log': 'got frame\n',
      'a.yaml': 'run: ./app\nframe: ^got\nexpect: [fps >= 30]\n',
    });
    expect((await user.moss(['check', 'a.yaml', '--log', 'app.log'])).code).to.equal(0);
    expect(existsSync(cache), 'after matching lines').to.equal(false);
    expect((await user.moss(['check', 'a.yaml', '--device', 'nobody'])).stderr).to.include('no device');
    expect(existsSync(cache), 'after only reading the patterns').to.equal(true);
  });

  it('keeps the caches of four builds, and removes nothing else', async () => {
    const { version, cache } = newcomer();
    writeFiles(cache, Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`main-A.js-v${n}/chunk.js`, ''])));
    writeFiles(cache, { 'notes.txt': '' });
    await version();
    expect(readdirSync(cache)).to.have.length(5).and.to.include('notes.txt');
  });

  it('runs with the cache switched off, and where none can be written', async () => {
    const { user, version } = newcomer();
    await version({ MOSS_CODE_CACHE: 'off' });
    expect([...readdirSync(user.home), ...readdirSync(user.workspace)]).to.eql([]);
    writeFiles(user.home, { '.cache': 'not a folder' });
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
