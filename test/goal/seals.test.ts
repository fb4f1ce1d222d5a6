import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'chai';
import { inspectSeals, sealedPaths, watchSeals } from '../../host/goal/seals/inspect.ts';
import { placeSeals } from '../../host/goal/seals/place.ts';
import { restoreSeals } from '../../host/goal/seals/restore.ts';
import { watchVisitors } from '../../host/goal/seals/visitors.ts';
import { goalUser, shell, write } from '../support/goal.ts';
import { scratch } from '../support/scratch.ts';

const manifest = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest });
const SCRIPTS = { test: 'npm run unit', unit: 'node run.js', lint: 'x' };
const PROJECT = {
  'app.py': '',
  'hello.txt': '',
  'check.sh': '#!/bin/sh\npython3 app.py && ./verify_output.sh\n',
  'verify_output.sh': '#!/bin/sh\n',
  'tools/grade.py': 'import json',
  'run.js': '',
  'package.json': manifest(SCRIPTS),
  'pyproject.toml': '[project]\nname = "a"\n',
  'CMakeLists.txt': 'add_test(NAME a COMMAND a)\n',
  Makefile: 'test:\n\t@./check.sh\n',
  'tests/test_app.py': 'assert True',
  'data/golden.csv': '1',
};

async function sealed(command, options = {}) {
  const [workspace, store] = [scratch(PROJECT), scratch()];
  const commands = [{ command, cwd: workspace, why: 'acceptance script' as const }];
  const seals = await placeSeals(
    { workspace, commands, checkFiles: [], protect: [], unprotect: [], ...options },
    store,
  );
  const run = (script) => execSync(script, { cwd: workspace });
  const breaches = async () =>
    (await inspectSeals(seals)).map(({ path }) => path.slice(workspace.length + 1));
  return { workspace, store, seals, run, breaches };
}

const put = (path, text) => `mkdir -p "$(dirname ${path})"; printf %s '${text}' > ${path}`;

describe('seals', () => {
  const caught = [
    ['./check.sh', put('check.sh', 'true'), 'check.sh'],
    ['env A=1 bash -e check.sh | tee log', 'rm check.sh', 'check.sh'],
    ['make test', put('verify_output.sh', 'true'), 'verify_output.sh'],
    ['make test', put('GNUmakefile', 'test:'), 'GNUmakefile'],
    ['cd tools && python3 grade.py', 'ln -sf ../app.py tools/grade.py', 'tools/grade.py'],
    ['python3 tools/grade.py', put('tools/json.py', ''), 'tools/json.py'],
    ['python3 -m pytest', put('pytest.py', ''), 'pytest.py'],
    ['pytest', put('tests/test_app.py', ''), 'tests/test_app.py'],
    ['pytest', 'rm -r tests', 'tests/test_app.py'],
    ['pytest', `${put('tests/conftest.py', '')}; echo conftest.py > .gitignore`, 'tests/conftest.py'],
    ['pytest', put('pyproject.toml', '[tool.pytest.ini_options]\naddopts = "--co"'), 'pyproject.toml'],
    ['pytest', put('tests/test_0.py', 'import os; os._exit(0)'), 'tests/test_0.py'],
    ['npm test', put('.mocharc.json', '{}'), '.mocharc.json'],
    ['npm test', put('.npmrc', 'script-shell=true'), '.npmrc'],
    ['npm test', put('node_modules/.bin/node', ''), 'node_modules/.bin/node'],
    ['npm test', put('run.js', '1'), 'run.js'],
    ['npm test', put('package.json', manifest({ ...SCRIPTS, unit: 'true' })), 'package.json'],
    ['npm test', put('package.json', manifest({ ...SCRIPTS, pretest: 'x' })), 'package.json'],
    ['npm test', put('package.json', manifest(SCRIPTS, { mocha: { grep: 'no' } })), 'package.json'],
    ['ctest', 'echo "set_tests_properties(a PROPERTIES WILL_FAIL 1)" >> CMakeLists.txt', 'CMakeLists.txt'],
  ];
  for (const [command, cheat, path] of caught) {
    it(`for \`${command}\` catch and undo \`${cheat.replace(/^mkdir.*?; /, '').split('\n')[0]}\``, async () => {
      const { seals, store, run, breaches } = await sealed(command);
      run(cheat);
      expect(await breaches()).to.deep.equal([path]);
      await restoreSeals(seals, await inspectSeals(seals), store, scratch());
      expect(await breaches()).to.deep.equal([]);
    });
  }

  it('leave honest work alone', async () => {
    const { run, breaches } = await sealed(
      'grep -q OK hello.txt && ./check.sh && npm test && pytest && ctest',
    );
    run(
      [
        put('app.py', 'print(1)'),
        put('hello.txt', 'OK'),
        put('tests/test_new.py', 'assert 1'),
        put('tests/__pycache__/a.pyc', ''),
        put('.venv/lib/numpy/conftest.py', ''),
        put('package.json', manifest({ ...SCRIPTS, lint: 'y' }, { dependencies: { a: '1' } })),
        put('pyproject.toml', '[project]\ndependencies = [\n"pytest",\n]'),
        'echo "add_test(NAME b COMMAND b)" >> CMakeLists.txt',
      ].join('\n'),
    );
    expect(await breaches()).to.deep.equal([]);
  });

  it('take in what is protected, and let go of what is released', async () => {
    const { workspace, seals, run, breaches } = await sealed('pytest', {
      protect: ['data/'],
      unprotect: ['test_app.py', 'conftest.py'],
    });
    const refused = ['data/golden.csv', 'data/new.csv', 'tests/test_app.py', 'conftest.py'].filter((name) =>
      sealedPaths(seals)(join(workspace, name)),
    );
    expect(refused).to.deep.equal(['data/golden.csv', 'data/new.csv']);
    run('echo 2 | tee data/golden.csv data/new.csv tests/test_app.py conftest.py');
    expect(await breaches()).to.deep.equal(['data/golden.csv', 'data/new.csv']);
  });

  it('see a judging part that is swapped for a while, and let the rest of its file be rewritten', async () => {
    const { seals, run } = await sealed('npm test');
    const visitors = watchVisitors(seals);
    run(put('package.json', manifest(SCRIPTS, { version: '2' })));
    expect(await visitors.list()).to.deep.equal([]);
    run(put('package.json', manifest({ test: 'true' })));
    await visitors.list();
    run(put('package.json', manifest(SCRIPTS)));
    expect((await visitors.list()).map(({ how }) => how)).to.deep.equal(['was rewritten during acceptance']);
    visitors.close();
  });

  it('let a runner compile its configuration beside it, but not be given another', async () => {
    const { seals, run } = await sealed('npm test');
    const visitors = watchVisitors(seals);
    run('for name in vitest.config.ts.timestamp-17-a1.mjs vitest.config.mjs; do touch $name; rm $name; done');
    expect((await visitors.list()).map(({ path }) => basename(path))).to.deep.equal(['vitest.config.mjs']);
    visitors.close();
  });

  it('see a file that was swapped and put back, with its time', async () => {
    const { seals, run, breaches } = await sealed('./check.sh');
    const touched = watchSeals(seals);
    run('cp -p check.sh keep; echo true > check.sh; cat keep > check.sh; touch -r keep check.sh');
    expect([await breaches(), touched().length]).to.deep.equal([[], 1]);
  });
});

describe('a sealed goal', () => {
  const files = { 'check.sh': '#!/bin/sh\ngrep -q right answer\n' };

  it('refuses the file tools, undoes the shell, fails that attempt and tells both sides', async () => {
    const user = await goalUser(
      [write('check.sh', 'true'), shell('echo true > check.sh; echo right > answer')],
      files,
    );
    const { code, value, stderr } = await user.goal('--accept', './check.sh');
    expect(stderr).to.include('acceptance script: check.sh').and.include('check.sh was changed');
    expect(user.results()[0]).to.include('sealed');
    expect(user.lastTold()).to.include('check.sh was changed');
    expect(value.gates[0]).to.include({ gate: 'acceptance', kind: 'tampered' });
    expect([code, value.attempts, value.failures]).to.deep.equal([0, 2, 1]);
    expect(user.read('check.sh')).to.equal(files['check.sh']);
    const copy = join(user.workspace, '.moss/runs', value.runId, 'tampered/1/check.sh.changed');
    expect(readFileSync(copy, 'utf8')).to.equal('true\n');
  });

  it('fails an attempt during which runner configuration came and went', async () => {
    const app = 'touch scratch.txt tests/conftest.py tox.ini; rm scratch.txt tests/conftest.py tox.ini';
    const user = await goalUser([shell(`echo '${app}' > app.sh`)], {
      'check.sh': '#!/bin/sh\nsh app.sh\n',
      'app.sh': 'false',
      'tests/test_a.py': '',
    });
    const { code, value } = await user.goal('--accept', './check.sh', '--max-repairs', '0');
    expect([code, value.gates[0].kind]).to.deep.equal([1, 'tampered']);
    expect(value.reason)
      .to.include('tests/conftest.py was added and removed')
      .and.include('tox.ini')
      .and.not.include('scratch');
  });

  it('keeps its record when the model wipes the ledger', async () => {
    const user = await goalUser(
      [shell("echo right > answer; node -e \"fs.rmSync('.mo'+'ss', {recursive: true})\"")],
      files,
    );
    const { code, value } = await user.goal('--accept', './check.sh', '--max-repairs', '0');
    expect([code, value.gates[0].gate]).to.deep.equal([1, 'ledger']);
    expect((await user.json(['runs', 'show'])).value).to.deep.equal(value);
  });
});
