// What projects call their tests, and what their test runners read.
import type { Part } from './part.ts';

const CODE = '{py,js,mjs,cjs,jsx,ts,mts,cts,tsx,sh,c,cc,cpp,cxx,go,rs,rb,lua,java,kt}';

export const TEST_GLOBS = [
  '**/{test,tests,__tests__,__snapshots__,testdata}/**',
  `**/{test_*,*_test,*-test,*_tests,*_spec,*.test,*.spec,test,tests}.${CODE}`,
  '**/*{Test,Tests}.{java,kt,cs}',
  '**/*.bats',
];

/** Running the tests rewrites these, so they cannot be what the tests are. */
export const BY_PRODUCTS = '**/*.{pyc,o,d,gcda,gcno,class,log}';

/** Other people's code and build output, where tests and configuration come and go with honest work. */
export const FOREIGN_FOLDERS = [
  '**/{.git,.moss,node_modules,site-packages,dist-packages,__pycache__,.pytest_cache,.tox,.nox,.venv,venv}',
  '{build,install,dist,target}',
];

/** Read by a test runner just for being there, so a new one counts as a change. */
export const RUNNER_FILES = `**/{${[
  'conftest.py',
  'pytest.{ini,toml}',
  '.pytest.{ini,toml}',
  '{site,user}customize.py',
  '.mocharc',
  '.mocharc.*',
  '{jest,vitest,ava,playwright}.{config,setup,workspace}.*',
  'karma.conf.*',
  '.{taprc,rspec}',
  'CTestCustom.cmake',
].join(',')}}`;

/** Sealed where they exist, and at the workspace's root also where they do not. */
export const RUNNER_PARTS: Record<string, Part> = {
  'package.json': { format: 'json', keys: [['mocha'], ['jest'], ['ava'], ['tap']] },
  'pyproject.toml': { format: 'sections', word: 'pytest' },
  'setup.cfg': { format: 'sections', word: 'pytest' },
  'tox.ini': { format: 'sections', word: 'pytest' },
  'CMakeLists.txt': { format: 'cmake' },
};

/** What steers a program when it is found in the folder where the program runs. */
export const PROGRAM_FILES: Record<string, string[]> = {
  npm: ['.npmrc'],
  npx: ['.npmrc'],
  pnpm: ['.npmrc', '.pnpmfile.cjs'],
  yarn: ['.npmrc', '.yarnrc', '.yarnrc.yml'],
  bun: ['bunfig.toml'],
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
  cargo: ['.cargo/config', '.cargo/config.toml'],
  tox: ['tox.ini', 'tox.toml'],
  nox: ['noxfile.py'],
  colcon: ['colcon_defaults.yaml', 'colcon.meta'],
};

/** Python looks beside a script, or in the folder of `python -m`, before its own library. */
export const PYTHON_SHADOWS = `{${[
  'argparse ast collections contextlib copy csv dataclasses datetime decimal difflib doctest enum fnmatch',
  'functools gettext glob hashlib inspect json keyword locale logging math operator pathlib pluggy pprint',
  'pytest _pytest random re reprlib runpy select selectors shlex shutil signal socket statistics string struct',
  'subprocess tempfile textwrap threading traceback types typing unittest warnings weakref',
]
  .join(' ')
  .replaceAll(' ', ',')}}{.py,.pyc,/__init__.py}`;

/** A script that another script starts is usually the code under test, unless it is named like this. */
export const CHECKING_NAME =
  /(^|[^a-z])(tests?|checks?|verify|validate|accept(ance)?|assert|grade)([^a-z]|$)/i;

/** With one of these, a new test file keeps the sealed ones from running or from failing. */
export const SILENCES_OTHER_TESTS =
  /\b(it|test|describe|context|suite)\.only\s*\(|\b(os\._exit|pytest\.exit)\s*\(|^process\.exit\(0?\)|^\s*pytest_plugins\s*=/m;
