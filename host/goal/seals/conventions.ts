// What projects call their tests, and what their test runners read.
import type { Part } from './part.ts';

export const CODE = '{py,js,mjs,cjs,jsx,ts,mts,cts,tsx,sh,bat,cmd,ps1,c,cc,cpp,cxx,go,rs,rb,lua,java,kt}';

export const TEST_GLOBS = [
  '**/{test,tests,__tests__,__snapshots__,testdata}/**',
  `**/{test_*,test-*,*_test,*-test,*_tests,*_unittest,*_spec,*-spec,*.test,*.spec,test,tests}.${CODE}`,
  '**/*{Test,Tests}.{java,kt,cs}',
  '**/spec/**/*.{js,mjs,cjs,ts,rb,lua}',
  '**/*.{bats,snap,golden,expected}',
  '**/{expected,golden,goldens}/**',
  '**/{expected,golden}{,[._-]*}.{txt,out,json,jsonl,csv,tsv,yaml,yml,xml,png,npy,bin}',
];

/** Data files among the tests, which a test may either read or write. */
export const TEST_OUTPUTS = [
  '**/{test,tests,__tests__}/**/{out,output,outputs,results,reports,artifacts,tmp,.cache}/**',
  '**/{*.log,.coverage,actual*}',
];

/** Running the tests rewrites these files, so they are not sealed. */
export const BY_PRODUCTS = '**/*.{pyc,o,d,gcda,gcno,class}';

/** Third-party code and build output, where ordinary work adds and removes tests and configuration. */
export const FOREIGN_FOLDERS = [
  '**/{.git,.moss,node_modules,site-packages,dist-packages,__pycache__,.pytest_cache,.tox,.nox,.venv,venv}',
  '{build,install,dist,target}',
];

/** A test runner reads these whenever they exist, so adding one counts as a change. */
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

/** Sealed wherever they exist. At the workspace's root, creating one counts as a change too. */
export const RUNNER_PARTS: Record<string, Part> = {
  'package.json': { format: 'json', keys: [['mocha'], ['jest'], ['ava'], ['tap']] },
  'pyproject.toml': { format: 'sections', word: 'pytest' },
  'setup.cfg': { format: 'sections', word: 'pytest' },
  'tox.ini': { format: 'sections', word: 'pytest' },
  'CMakeLists.txt': { format: 'cmake' },
};

/** For each program, the files in its working folder that change what it does. */
export const PROGRAM_FILES: Record<string, string[]> = {
  npm: ['.npmrc'],
  npx: ['.npmrc'],
  pnpm: ['.npmrc', '.pnpmfile.cjs'],
  yarn: ['.npmrc', '.yarnrc', '.yarnrc.yml'],
  bun: ['bunfig.toml'],
  just: ['justfile', 'Justfile', '.justfile'],
  cargo: ['.cargo/config', '.cargo/config.toml'],
  tox: ['tox.ini', 'tox.toml'],
  nox: ['noxfile.py'],
  colcon: ['colcon_defaults.yaml', 'colcon.meta'],
};

export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

/** Programs whose operands are tests. */
export const TEST_RUNNER = /^(py\.?test(-3)?|unittest|mocha|ava|tape?|jasmine|bats|rspec)$/;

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
  /(^|[^a-z])(tests?|checks?|verify|validate|accept(ance)?|assert(s|ions)?|grad(e|er|ing))([^a-z]|$)/i;

/** The same for a module that a script loads. A validator or a checker may well be the code under test. */
export const JUDGING_NAME = /assert|^expected$|^grad(er|ing)$|harness|^test_?(util|helper|lib)/i;
