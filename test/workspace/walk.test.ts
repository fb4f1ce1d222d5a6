import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { git } from '../../host/workspace/git.ts';
import { ignoredBy, ignoreFile } from '../../host/workspace/ignore-files.ts';
import { walk } from '../../host/workspace/walk.ts';
import { initRepository } from '../support/git.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const empty = (...names) => Object.fromEntries(names.map((name) => [name, '']));

const walked = (root) =>
  [...walk(root, { choose: (_, { name }) => (name === '.git' ? 'leave' : undefined) })]
    .filter(({ kind, isLeftOut }) => kind === 'file' && !isLeftOut)
    .map(({ path }) => path)
    .sort();

/** Git lists a repository inside another as one entry, so it is asked again there. */
const listedByGit = (cwd): string[] =>
  execFileSync('git', ['ls-files', '-zco', '--exclude-standard'], { cwd, encoding: 'utf8' })
    .split('\0')
    .filter(Boolean)
    .flatMap((path) => (path === 'sub' ? listedByGit(join(cwd, path)).map((it) => `sub/${it}`) : [path]))
    .sort();

async function withVariables(variables, work) {
  const before = process.env;
  process.env = { ...before, ...variables };
  try {
    await work();
  } finally {
    process.env = before;
  }
}

describe('the walk over a workspace', () => {
  before(function () {
    needs(this, 'git');
  });

  it('finds the files that git does: in a worktree, in a submodule and below the top', () => {
    const main = scratch(empty('t.o', 'd/e/t.o'));
    const outside = scratch();
    const [root, run] = [join(outside, 'tree'), initRepository(main)];
    run('worktree', 'add', '--quiet', root);
    run('config', 'core.excludesFile', join(outside, 'ignore'));
    const library = scratch(empty('t.o'));
    initRepository(library);
    run('-C', root, '-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library, 'sub');
    const subExclude = run('-C', join(root, 'sub'), 'rev-parse', '--git-path', 'info/exclude');
    const untracked = ['a', 'b.o', 'B.O', 'd/a', 'd/b.o', 'd/e/a', 'd/e/b.o', 'e/a', 'e/[x]/a', '数 据/a'];
    writeFiles(root, empty(...untracked, 'sub/a', 'sub/b.o', 'sub/e/a'));

    const patterns = [
      'a',
      '/a',
      '*.o',
      'd',
      'e/',
      'd/e',
      'd/*',
      '**/e/a',
      '*',
      '*/',
      'e/*.o',
      'e/**',
      '数 据',
    ];
    const line = fc.tuple(fc.constantFrom('', '', '!'), fc.constantFrom(...patterns));
    const text = fc.array(line, { maxLength: 3 }).map((lines) => lines.map((it) => it.join('')).join('\n'));
    const places = [
      ...['.gitignore', 'd/.gitignore', 'sub/.gitignore'].map((name) => join(root, name)),
      join(main, '.git/info/exclude'),
      join(outside, 'ignore'),
      subExclude,
    ];
    fc.assert(
      fc.property(fc.tuple(...places.map(() => text)), fc.boolean(), (texts, ignoresCase) => {
        writeFiles('/', Object.fromEntries(places.map((place, index) => [place, texts[index]])));
        run('config', 'core.ignoreCase', String(ignoresCase));
        expect(walked(root)).to.eql(listedByGit(root));
        // A folder that is asked for by name overrules the files that ignore it.
        const ignoresD = [texts[0], texts[3], texts[4]].some((it) => /^(d|\*|\*\/)$/m.test(it));
        if (!ignoresD) expect(walked(join(root, 'd'))).to.eql(listedByGit(join(root, 'd')));
      }),
      { numRuns: Number(process.env.RUNS ?? 30) },
    );
  });

  it('passes over no path that a pattern speaks of', () => {
    const text = (parts, maxLength) =>
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((all) => all.join(''));
    const line = text(
      [...Array.from('aabB.//**?!#[]-\\ \t数😀'), '**', '[ab]', '[!a]', '[[:alpha:]]', '\\*'],
      5,
    );
    const name = text(Array.from('aaabbB.*?!#[]-\\ 数😀'), 2);
    const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
    const paths = fc.array(path, { minLength: 40, maxLength: 80 });
    fc.assert(
      fc.property(
        fc.array(line, { minLength: 1, maxLength: 2 }),
        paths,
        fc.boolean(),
        (lines, all, ignoresCase) => {
          const files = ignoreFile(lines, (it) => it, ignoresCase);
          const unsieved = files.map((file) => ({ ...file, sieve: /^/ }));
          const tested = all.flatMap((it) => [it, `${it}/`]);
          expect(tested.filter((it) => ignoredBy(files, it) !== ignoredBy(unsieved, it))).to.eql([]);
        },
      ),
      { numRuns: Number(process.env.RUNS ?? 300) },
    );
  });

  it("heeds the user's own ignore file, where git looks for it and where ~/.gitconfig says", async () => {
    const home = scratch({ '.config/git/ignore': 'a', other: 'b' });
    const root = scratch();
    initRepository(root);
    writeFiles(root, empty('a', 'b'));
    await withVariables({ HOME: home, XDG_CONFIG_HOME: '' }, () => {
      expect(walked(root)).to.eql(['b']);
      writeFiles(home, { '.gitconfig': '[core]\nexcludesFile = ~/other' });
      expect(walked(root)).to.eql(['a']);
    });
  });

  it('heeds ignore files where git is not installed', async () => {
    const root = scratch({ ...empty('a', 'b', 'c'), '.git/info/exclude': 'a', '.gitignore': 'b\n.*' });
    await withVariables({ PATH: scratch() }, () => expect(walked(root)).to.eql(['c']));
  });

  it("is not led to another repository by a git hook's variables", async () => {
    const [root, other] = [scratch(empty('mine')), scratch(empty('theirs'))];
    for (const folder of [root, other]) initRepository(folder);
    await withVariables({ GIT_DIR: join(other, '.git') }, async () => {
      expect(String(await git(root, ['ls-files']))).to.equal('mine\n');
    });
  });
});
