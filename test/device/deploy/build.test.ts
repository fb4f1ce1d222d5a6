import { execFileSync } from 'node:child_process';
import { chmodSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { notesOn, scanBuild } from '../../../host/device/deploy/build.ts';
import { initRepository } from '../../support/git.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { failureOf } from '../../support/tree.ts';

const empty = (...names) => Object.fromEntries(names.map((name) => [name, '']));

async function sent(path, options = {}) {
  const { entries } = await scanBuild(path, options);
  return entries
    .filter((entry) => entry.kind === 'file' && !entry.path.endsWith('ignore'))
    .map((entry) => entry.path);
}

describe('a build', () => {
  it('has a digest that follows paths, content, modes and links, but not times or place', async () => {
    const root = scratch({ a: '1' });
    const digests = [(await scanBuild(root)).digest];
    utimesSync(join(root, 'a'), 1, 1);
    expect((await scanBuild(root)).digest).to.equal(digests[0]);
    expect((await scanBuild(scratch({ a: '1' }))).digest).to.equal(digests[0]);
    for (const change of [
      () => writeFiles(root, { a: '2' }),
      () => chmodSync(join(root, 'a'), 0o755),
      () => symlinkSync('a', join(root, 'b')),
      () => writeFiles(root, { c: '' }),
    ]) {
      change();
      digests.push((await scanBuild(root)).digest);
    }
    expect(new Set(digests).size).to.equal(5);
  });

  it('leaves .git, .moss and .env home, whatever a wide pattern says, and tells what it left', async () => {
    const root = scratch({
      ...empty('a.py', '.git/HEAD', '.moss/runs/x', '.env', 'sub/.env.local', 'model.bin'),
      '.gitignore': '!*\n!.env\n*.bin',
      '.mossignore': '!.*',
    });
    symlinkSync('../elsewhere', join(root, 'out'));
    execFileSync('mkfifo', [join(root, 'pipe')]);
    expect(await sent(root)).to.eql(['a.py']);
    expect(notesOn(await scanBuild(root))).to.eql([
      'Left out as private: .env, .git/, .moss/, sub/.env.local.',
      'Left out by ignore files: model.bin. To send one, add a line "!PATH" to .mossignore.',
      'Left out as neither file, folder nor link: pipe.',
      'Links that point outside the build: out. What they point to does not travel.',
    ]);
  });

  it('sends what is named: as the path, as an include, or in .mossignore', async () => {
    const workspace = scratch({
      ...empty('.git/HEAD', 'dist/a.so', 'app/.env', 'app/x.so', 'app/models/a.bin', 'app/models/b.bin'),
      '.gitignore': 'dist/\n*.so\nmodels/',
    });
    const app = join(workspace, 'app');
    expect(await sent(app)).to.eql([]);
    expect(await sent(join(workspace, 'dist'))).to.eql(['a.so']);
    expect(await sent(join(app, '.env'))).to.eql(['.env']);
    const include = [join(app, '.env'), join(app, 'models/b.bin')];
    expect(await sent(app, { include })).to.eql(['.env', 'models/b.bin']);
    writeFiles(app, { '.mossignore': '!.env\n!models/' });
    expect(await sent(app)).to.eql(['.env', 'models/a.bin', 'models/b.bin']);
    writeFiles(app, { '.mossignore': '!models/a.bin' });
    expect(await sent(app)).to.eql(['models/a.bin']);
  });

  it('reads ignore files as people save them', async () => {
    const root = scratch({
      ...empty('a.log', '数据/x', 'b.LOG', '.env', 'c.tmp'),
      '.gitignore': '\ufeff*.log\r\n\r\n# note\r\n数据/ \r\n*.tmp',
      '.mossignore': '\ufeff# mine\r!.env  \r\n',
    });
    expect(await sent(root)).to.eql(['.env', 'b.LOG']);
  });

  it('outside a repository, heeds ignore files from the workspace down', async () => {
    const top = scratch({
      ...empty('w/app/a', 'w/app/b', 'w/app/c'),
      '.gitignore': 'a',
      'w/.gitignore': 'b',
    });
    expect(await sent(join(top, 'w/app'), { workspace: join(top, 'w') })).to.eql(['a', 'c']);
  });

  it('leaves keys and logins home until each is named', async () => {
    const secrets = [
      '.aws/credentials',
      '.docker/config.json',
      '.envrc',
      '.netrc',
      '.ssh/id_ed25519',
      'k/id_rsa',
    ];
    const plain = ['.docker/Dockerfile', '.npmrc', 'k/id_rsa.pub'];
    const root = scratch({
      ...empty(...secrets, ...plain, '.ssh/config'),
      '.npmrc': 'fund=false\n//example.invalid/:_authToken=${TOKEN}',
      'web/.npmrc': '//example.invalid/:_authToken=abc',
      '.mossignore': '!*',
    });
    expect(await sent(root)).to.eql(plain);
    expect(notesOn(await scanBuild(root))).to.eql([
      'Left out as private: .aws/, .docker/config.json, .envrc, .netrc, .ssh/, k/id_rsa, web/.npmrc.',
    ]);
    const include = [join(root, '.ssh'), join(root, 'k')];
    expect(await sent(root, { include })).to.have.members([...plain, '.ssh/config', '.ssh/id_ed25519']);
    writeFiles(root, { '.mossignore': '!*\n!.ssh/config\n!.netrc\n!web/.npmrc' });
    expect(await sent(root)).to.have.members([...plain, '.ssh/config', '.netrc', 'web/.npmrc']);
  });

  it("leaves home what git's settings ignore, in a worktree, below its top and in a repository inside", async function () {
    needs(this, 'git');
    const [top, outside] = [scratch(empty('app/main.py', 'app/tracked.pem')), scratch({ ignore: '*.pem' })];
    const git = initRepository(top);
    git('config', 'core.excludesFile', join(outside, 'ignore'));
    writeFiles(top, { '.git/info/exclude': '/app/notes.txt' });
    git('worktree', 'add', '--quiet', join(outside, 'tree'));
    for (const app of [join(top, 'app'), join(outside, 'tree/app')]) {
      writeFiles(app, empty('key.pem', 'notes.txt', 'vendor/ca.pem'));
      initRepository(join(app, 'vendor'));
      writeFiles(app, empty('vendor/key.pem'));
      expect(await sent(app)).to.eql(['main.py', 'tracked.pem', 'vendor/ca.pem']);
    }
  });

  it('names a path that is missing, or an include that is not inside', async () => {
    const root = scratch({ 'app/a': '', other: '' });
    expect(await failureOf(scanBuild(join(root, 'nope')))).to.include({
      exitCode: 2,
      message: `There is nothing to deploy at ${root}/nope.`,
    });
    for (const name of ['other', 'app/nope']) {
      const error = await failureOf(scanBuild(join(root, 'app'), { include: [join(root, name)] }));
      expect(error.message).to.include('no such path inside');
    }
  });
});
