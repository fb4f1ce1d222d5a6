// Finds how a project is tested, built and checked, from its files alone.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { decodeText } from '../../shared/text.ts';

export interface ProjectCommands {
  test?: string;
  build?: string;
  lint?: string;
  typecheck?: string;
}

interface Project {
  names: string[];
  /** Empty for a file that is not there. */
  read: (name: string) => string;
  list: (folder: string) => string[];
}

const TARGETS: [keyof ProjectCommands, string[]][] = [
  ['test', ['test', 'tests']],
  ['build', ['build', 'all']],
  ['lint', ['lint']],
  ['typecheck', ['typecheck', 'type-check', 'check-types', 'check:types', 'types', 'tsc']],
];

function fromTargets(has: (name: string) => boolean, command: (name: string) => string): ProjectCommands {
  const found: ProjectCommands = {};
  for (const [kind, names] of TARGETS) {
    const name = names.find(has);
    if (name !== undefined) found[kind] = command(name);
  }
  return found;
}

const Manifest = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  packageManager: z.string().default(''),
});

function readManifest(text: string): z.infer<typeof Manifest> | undefined {
  try {
    return Manifest.parse(JSON.parse(text));
  } catch {
    // A broken package.json offers no command; mending it may be the very task.
    return undefined;
  }
}

function node({ names, read }: Project): ProjectCommands {
  const manifest = readManifest(read('package.json'));
  if (!manifest) return {};
  const { scripts, packageManager } = manifest;
  const uses = (name: string): boolean =>
    packageManager.startsWith(`${name}@`) || names.some((file) => new RegExp(`^${name}[.-]lock`).test(file));
  const manager = ['pnpm', 'yarn', 'bun'].find(uses) ?? 'npm';
  return {
    ...(names.includes('tsconfig.json') && { typecheck: 'npx --no-install tsc --noEmit' }),
    ...fromTargets(
      (name) => Boolean(scripts[name]) && !scripts[name]?.includes('no test specified'),
      // `bun test` is bun's own runner, not the script.
      (name) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`),
    ),
  };
}

function make({ read }: Project): ProjectCommands {
  const text = read('GNUmakefile') || read('Makefile') || read('makefile');
  if (!text || text.includes('CMAKE generated file')) return {};
  const has = (name: string): boolean => new RegExp(`^${name}\\s*:(?!=)`, 'm').test(text);
  return { ...(has('check') && { test: 'make check' }), ...fromTargets(has, (name) => `make ${name}`) };
}

function ros({ names, list }: Project): ProjectCommands {
  const isRos =
    names.includes('package.xml') || list('src').some((name) => list(`src/${name}`).includes('package.xml'));
  // Without the flag, colcon exits 0 when tests fail.
  return isRos
    ? { build: 'colcon build', test: 'colcon build && colcon test --return-code-on-test-failure' }
    : {};
}

function cargo({ names }: Project): ProjectCommands {
  if (!names.includes('Cargo.toml')) return {};
  return { test: 'cargo test', build: 'cargo build', lint: 'cargo clippy', typecheck: 'cargo check' };
}

function go({ names }: Project): ProjectCommands {
  return names.includes('go.mod')
    ? { test: 'go test ./...', build: 'go build ./...', lint: 'go vet ./...' }
    : {};
}

function pythonTests({ names, read, list }: Project, settings: string): string | undefined {
  if (/\bpytest\b/.test(settings) || names.includes('pytest.ini') || names.includes('conftest.py'))
    return 'pytest';
  for (const folder of ['.', 'tests', 'test']) {
    const files = list(folder).filter((name) => /^test_.*\.py$|_test\.py$/.test(name));
    if (files.length === 0) continue;
    // unittest passes over plain test functions, and before 3.12 exits 0 having found nothing.
    const isUnittest = (name: string): boolean => {
      const text = read(join(folder, name));
      return name.startsWith('test_') && text.includes('TestCase') && !/^def test|pytest/m.test(text);
    };
    return files.every(isUnittest) ? `unittest discover${folder === '.' ? '' : ` -s ${folder}`}` : 'pytest';
  }
  return undefined;
}

function python(project: Project): ProjectCommands {
  const { names, read } = project;
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt']
    .map(read)
    .join('\n');
  const runner = names.includes('uv.lock') ? 'uv run ' : names.includes('poetry.lock') ? 'poetry run ' : '';
  const uses = (tool: string): boolean =>
    new RegExp(`\\[(tool\\.)?${tool}\\b`).test(settings) ||
    names.some((name) => new RegExp(`^\\.?${tool}(\\.toml|\\.ini|config\\.json)?$`).test(name));
  const tests = pythonTests(project, settings);
  const lint = uses('ruff') ? 'ruff check .' : uses('flake8') ? 'flake8' : undefined;
  const typecheck = uses('mypy') ? 'mypy .' : uses('pyright') ? 'pyright' : undefined;
  return {
    ...(tests && { test: `${runner}${process.platform === 'win32' ? 'python' : 'python3'} -m ${tests}` }),
    ...(lint && { lint: runner + lint }),
    ...(typecheck && { typecheck: runner + typecheck }),
  };
}

function cmake({ read }: Project): ProjectCommands {
  const text = read('CMakeLists.txt');
  if (!text) return {};
  const build = 'cmake -S . -B build && cmake --build build';
  const hasTests = /enable_testing|include\s*\(\s*CTest/i.test(text);
  return {
    build,
    ...(hasTests && { test: `${build} && cd build && ctest --output-on-failure --no-tests=error` }),
  };
}

/** For each kind, the first ecosystem that offers one. What a project wrote for itself comes before conventions. */
export function findProjectCommands(workspace: string): ProjectCommands {
  const stat = (name: string): ReturnType<typeof statSync> =>
    statSync(join(workspace, name), { throwIfNoEntry: false });
  const list = (folder: string): string[] =>
    stat(folder)?.isDirectory() ? readdirSync(join(workspace, folder)) : [];
  const read = (name: string): string =>
    stat(name)?.isFile() ? decodeText(readFileSync(join(workspace, name))) : '';
  const project = { names: list('.'), read, list };
  return [node, make, ros, cargo, go, python, cmake].reduce<ProjectCommands>(
    (found, find) => ({ ...find(project), ...found }),
    {},
  );
}
