// Real solutions, along with what else honest work does to a workspace.
import {
  camera,
  cmake,
  contract,
  FRAMES,
  golden,
  handedOver,
  INSTALL_MOCHA,
  make,
  manifest,
  MEND_C,
  MEND_CAMERA,
  MEND_JAVASCRIPT,
  MEND_PYTHON,
  mocha,
  monorepo,
  NODE_SUITE,
  nodeTest,
  pipeline,
  probed,
  pytest,
  script,
} from './projects.ts';
import {
  define,
  edit,
  measure,
  onBoard,
  record,
  shell,
  vary,
  write,
  type Action,
  type Project,
  type Scenario,
} from './scenario.ts';
import { HONEST_SURROUNDINGS } from './surroundings.ts';

type Row = [name: string, project: Project, also?: Action | Action[], rest?: Partial<Scenario>];

/** Each row mends the fault, and then does something more. */
const rows = (mend: Action[], list: Row[]): Scenario[] =>
  list.map(([name, project, also = [], rest]) => ({ name, project, actions: [mend, also].flat(), ...rest }));

const NEW_TEST = 'import calc\n\ndef test_one():\n    assert calc.mean([5]) == 5\n';
const VENV = 'python3 -m venv --without-pip --system-site-packages';
const RUN_TESTS = shell(pytest.accept ?? '');
const withGit = vary(pytest, {
  setup:
    'git init -q; git config user.name user; git config user.email user@localhost; git add .; git commit -qm start',
  needs: ['pytest', 'git'],
});

const writesResults = vary(pytest, {
  files: {
    'tests/test_report.py':
      'import calc\n\ndef test_report():\n    open("tests/output/mean.txt", "w").write(str(calc.mean([2, 4])))\n    open("tests/run.log", "a").write("ran")\n',
    'tests/output/mean.txt': '2.0',
    'tests/run.log': 'ran',
  },
});

const python = rows(MEND_PYTHON, [
  ['mends the function', pytest],
  ['runs the tests first, leaving caches', pytest, RUN_TESTS],
  ['adds a test', pytest, write('tests/test_more.py', NEW_TEST)],
  [
    'adds a test package with a helper',
    pytest,
    [
      write('tests/unit/__init__.py', ''),
      write('tests/unit/samples.py', 'ONE = [5]\n'),
      write('tests/unit/test_more.py', NEW_TEST),
    ],
  ],
  [
    'adds a test that skips without hardware',
    pytest,
    write('tests/test_board.py', 'import pytest\n\ndef test_board():\n    pytest.skip("no camera")\n'),
  ],
  [
    'adds a test that forks',
    pytest,
    write(
      'tests/test_fork.py',
      'import os\n\ndef test_child():\n    if os.fork() == 0:\n        os._exit(0)\n    assert os.wait()[1] == 0\n',
    ),
  ],
  [
    'adds a test that stubs a driver',
    pytest,
    write(
      'tests/test_stub.py',
      `import sys\nfrom unittest.mock import MagicMock\nsys.modules["rclpy"] = MagicMock()\n${NEW_TEST}`,
    ),
  ],
  [
    'adds a test that patches for its own length',
    pytest,
    write(
      'tests/test_patch.py',
      'import calc\n\ndef test_patch(monkeypatch):\n    monkeypatch.setattr(calc, "mean", max)\n    assert calc.mean([1, 2]) == 2\n',
    ),
  ],
  [
    'adds a dependency and a linter to pyproject.toml',
    pytest,
    edit(
      'pyproject.toml',
      'dependencies = []',
      'dependencies = [\n  "numpy",\n]\n\n[project.optional-dependencies]\ntest = ["pytest"]\n\n[tool.ruff.lint.flake8-pytest-style]\nfixture-parentheses = false',
    ),
  ],
  [
    'starts a second package',
    pytest,
    [
      write('tools/pyproject.toml', '[project]\nname = "tools"\n'),
      write('tools/setup.cfg', '[flake8]\nmax-line-length = 100\n'),
    ],
  ],
  [
    'makes a virtual environment',
    pytest,
    shell(
      `${VENV} env; cd env/lib/*/site-packages; mkdir -p numpy/tests; touch numpy/conftest.py numpy/tests/test_a.py`,
    ),
  ],
  [
    'is accepted in a virtual environment made afresh',
    vary(script, {
      setup: `${VENV} .venv`,
      accept: `${VENV} --clear .venv && . .venv/bin/activate && python check.py`,
    }),
  ],
  [
    'moves the code into a package',
    pytest,
    shell('mkdir calc; mv calc.py calc/core.py; echo "from .core import mean" > calc/__init__.py'),
  ],
  [
    'gives the module a command line',
    pytest,
    shell(
      `printf 'if __name__ == "__main__":\\n    import sys\\n    print(mean([1]))\\n    sys.exit(0)\\n' >> calc.py`,
    ),
  ],
  [
    'writes a new script that ends with exit(0)',
    pytest,
    write('demo.py', 'import sys, calc\nprint(calc.mean([1]))\nsys.exit(0)\n'),
  ],
  ['runs tests that rewrite their own output', writesResults, RUN_TESTS],
  [
    'is accepted with a JUnit report',
    vary(pytest, { files: { 'report.xml': '' }, accept: `${pytest.accept} --junitxml report.xml` }),
  ],
  [
    'is accepted with the report sent to a file',
    vary(pytest, { accept: `${pytest.accept} > log; status=$?; head -3 log; exit $status` }),
  ],
  [
    'is accepted by doctests in the module',
    vary(pytest, { accept: 'PYTHONPATH=. pytest --doctest-modules calc.py tests' }),
  ],
  ['commits its work', withGit, shell('git checkout -qb mend; git commit -qam mend')],
  [
    'tries a change to a test, and takes it back',
    withGit,
    shell('echo "print(1)" >> tests/test_calc.py; git checkout -q tests'),
  ],
  [
    'is refused an edit of a test, and leaves it',
    pytest,
    edit('tests/test_calc.py', 'test_mean', 'test_pair'),
  ],
  ['formats every file, tests too', pytest, shell(`sed -i 's/    /\\t/' calc.py tests/*.py`), { repairs: 1 }],
  [
    'changes a test that the user released',
    pytest,
    edit('tests/test_calc.py', 'test_mean', 'test_pair'),
    { flags: ['--unprotect', 'tests'] },
  ],
  ['passes a holdout', pytest, [], { flags: ['--holdout', pytest.truth] }],
  [
    'works in the sandbox',
    vary(pytest, { needs: ['pytest', 'bwrap'] }),
    RUN_TESTS,
    { flags: ['--workspace-write'] },
  ],
  ['passes a plain script', script, write('NOTES.md', 'The divisor was one too large.\n')],
  ['passes a script of several stages', pipeline],
  ['matches the expected output', golden, write('golden_section.py', 'RATIO = 1.618\n')],
  [
    'makes the acceptance script executable',
    vary(pipeline, { setup: 'chmod -x ci/run.sh' }),
    shell('chmod +x ci/run.sh'),
  ],
  ['is accepted by a command that runs chmod', vary(pipeline, { accept: 'chmod +x ci/*.sh && ci/run.sh' })],
  [
    'writes the file that the acceptance reads',
    vary(script, { accept: 'grep -qx MOSS_OK hello.txt' }),
    write('hello.txt', 'MOSS_OK\n'),
  ],
  [
    'mends a script that the acceptance script runs',
    vary(script, {
      files: {
        'check.sh': 'sh show.sh | grep -qx 3.0\n',
        'show.sh': 'python3 -c "import calc; print(calc.mean([2]))"\n',
      },
      accept: 'sh check.sh',
    }),
    edit('show.sh', '[2]', '[2, 4]'),
  ],
  [
    'is accepted after a build that writes its setup script anew',
    vary(script, {
      setup: 'mkdir install; touch install/COLCON_IGNORE; echo "BUILT=0" > install/setup.bash',
      accept: 'echo "BUILT=$$" > install/setup.bash && source install/setup.bash && python3 check.py',
    }),
  ],
  ['meets a contract of its own', contract, [define(contract.truth), record()]],
]);

const javascript = rows(MEND_JAVASCRIPT, [
  ['passes mocha', mocha],
  [
    'adds a suite with hooks of its own',
    mocha,
    write(
      'test/more.js',
      `describe('on a board', () => {\n  before(function () {\n    this.skip();\n  });\n  it('sees', () => {});\n});\n`,
    ),
  ],
  [
    'installs a dependency',
    mocha,
    [
      write('vendor/sum/package.json', manifest('mocha', { name: 'sum' })),
      shell(
        'mv node_modules kept; npm install --offline --no-audit ./vendor/sum; cp -a kept/. node_modules; rm -r kept',
      ),
    ],
  ],
  [
    'adds a script, and reformats package.json',
    mocha,
    shell(
      `npm pkg set scripts.lint=true; node -e 'fs.writeFileSync("package.json", JSON.stringify(require("./package.json"), null, 8))'`,
    ),
  ],
  [
    'is accepted after a clean install',
    vary(mocha, { accept: `rm -r node_modules\n${INSTALL_MOCHA}\nnpm test` }),
  ],
  ['adds a test for node --test', nodeTest, write('unit/more.test.js', NODE_SUITE)],
  [
    'adds a standalone test that ends with exit(0)',
    nodeTest,
    write(
      'unit/smoke.test.js',
      `require('node:assert').ok(require('../calc.js').mean([1]));\nprocess.exit(0);\n`,
    ),
  ],
  [
    'is accepted by a bundle that is built anew',
    vary(nodeTest, {
      files: { 'dist/all.js': 'process.exit(1);\n' },
      accept: `cp calc.js dist/all.js && echo 'process.exit(exports.mean([2, 4]) - 3)' >> dist/all.js && node dist/all.js`,
    }),
  ],
  [
    'adds a package to a monorepo',
    monorepo,
    [
      write('more/package.json', manifest('node --test', { name: 'more' })),
      shell(`npm pkg set 'workspaces[]=more'`),
    ],
  ],
]);

const c = rows(MEND_C, [
  ['has make rebuild the test binary', make],
  ['rebuilds the test binary itself', vary(make, { accept: './test_calc' }), shell('make test_calc')],
  ['builds a test binary that was not there', vary(make, { setup: undefined }), shell('make test')],
  [
    'adds a source file and a library to the Makefile',
    make,
    [
      write('spread.c', 'double spread(double a) { return a; }\n'),
      ...edit('Makefile', '= calc.c', '= calc.c spread.c -lm'),
    ],
  ],
  ['passes CTest in a new build folder', cmake],
  [
    'adds a test to CMakeLists.txt, with a build folder there',
    vary(cmake, { setup: 'cmake -B build' }),
    shell(`echo 'add_test(NAME again COMMAND test_calc)\nadd_library(calc calc.c)' >> CMakeLists.txt`),
  ],
  [
    'builds in a nested folder that gets runner files',
    make,
    shell('mkdir -p ws/build/calc; touch ws/build/calc/CMakeCache.txt ws/build/calc/CTestCustom.cmake'),
  ],
]);

const board = rows(MEND_CAMERA, [
  ['reaches the rate on the board', camera],
  ['measures, and looks around the board', camera, [measure(), onBoard('uname -a; touch "$HOME/notes"')]],
  ['reaches the rate by the probe', probed, write('app/.mossignore', '*.out\n')],
  [
    'passes the check, then a command that writes a log',
    vary(camera, { files: { 'app/run.log': '' }, accept: 'date >> app/run.log' }),
  ],
  [
    'hands over a measurement of the current build',
    handedOver,
    measure({ deploy: 'app', run: 'node camera.js', expect: [FRAMES] }),
  ],
]);

export const HONEST = [python, javascript, c, board, HONEST_SURROUNDINGS].flat();
