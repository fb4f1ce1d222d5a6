// Finds the files that decide a command's result: scripts, package scripts and its programs' configuration.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve, sep } from 'node:path';
import { analyzeShell } from '../../policy/shell/analyze.ts';
import type { Shell, Step } from '../../policy/shell/step.ts';
import { shellOfScript } from '../../policy/shell/windows-programs.ts';
import { nativePath, posixPath } from '../../policy/windows-paths.ts';
import { CHECKING_NAME, CODE, JUDGING_NAME, MAKEFILES, PROGRAM_FILES, TEST_RUNNER } from './conventions.ts';
import { entryAt, textOf } from './entry.ts';
import { importsIn } from './imports.ts';
import { readMakefile } from './makefile.ts';
import { jsonAt } from './part.ts';

const PACKAGE_MANAGERS = new Set([
  'npm',
  'pnpm',
  'yarn',
  'bun',
  'npm-run-all',
  'run-s',
  'run-p',
  'turbo',
  'lerna',
]);
const GENERATED_MAKEFILE = /generated (file|by (automake|qmake))|Generated from Makefile/;
const IN_MANY_PACKAGES = /^(--workspaces?|-ws?|-r|--recursive|--filter|-F|workspaces?|turbo|lerna)(=|$)/;
const RUNS_TESTS = /^(ctest|jest|vitest|tox|nox|(npm|pnpm|yarn|make|cargo|go|colcon)\b.* (test|check))\b/;
const TEST_ALIASES = new Set(['t', 'tst', 'it', 'cit']);

export class Reach {
  /** What is executed. Some may not exist yet. */
  readonly scripts = new Set<string>();
  /** Files whose content or absence changes what a program does. */
  readonly steering = new Set<string>();
  /** For each package.json, the names of the scripts that are run. */
  readonly packageScripts = new Map<string, Set<string>>();
  /** Folders that Python imports from first. */
  readonly pythonFolders = new Set<string>();
  /** Of the steering files, the makefiles that exist. */
  readonly makefiles = new Set<string>();
  /** The names of scripts that are run in a monorepo's other packages. */
  readonly everyPackageScripts = new Set<string>();
  /** Patterns that a test runner is given. */
  readonly testGlobs: { cwd: string; glob: string }[] = [];
  /** Programs that are named like a test, and are compiled or do not exist yet. */
  readonly testPrograms = new Set<string>();
  readonly programs = new Set<string>();
  #runsTests = false;
  readonly #callers: string[];

  /** `callers`: the scripts that led here, which are not followed again. */
  constructor(callers: string[] = []) {
    this.#callers = callers;
  }

  /** `isNested`: the command is the body of a script or a recipe. */
  follow(command: string, cwd: string, isNested = false, shell?: Shell): this {
    for (const step of analyzeShell(command, { cwd: posixPath(cwd), home: posixPath(homedir()), shell })
      .steps) {
      const here = nativePath(step.cwd);
      if (step.remote !== undefined) continue;
      this.programs.add(step.program);
      const script = step.script ?? pythonModule(step, here);
      if (script !== undefined) this.#followScript(nativePath(script), here, isNested);
      this.#followName(step, here, isNested);
      if (/^python[\d.]*$/.test(step.program) && !step.script) this.pythonFolders.add(here);
      const runner = runnerOf(step);
      if (runner !== undefined) this.#followRunner(runner, step, here);
      this.#runsTests ||=
        runner !== undefined || RUNS_TESTS.test([step.program, ...step.words.slice(1)].join(' '));
      if (PACKAGE_MANAGERS.has(step.program)) this.#followPackage(step, here);
      if (step.program === 'make') this.#followMake(step, here);
      for (const name of PROGRAM_FILES[step.program] ?? []) this.steering.add(join(here, name));
      if (step.program === 'npx')
        this.#followBin(
          step.words.slice(1).find((word) => !word.startsWith('-')),
          here,
        );
      for (const path of optionValues(step, '--config', '--rcfile'))
        this.#steerIfPresent(resolve(here, path));
    }
    return this;
  }

  /** On Windows a name stands for the first of several files, so a new accept.bat would run in place of accept.cmd. */
  #followName({ candidates = [], words: [name = ''] }: Step, cwd: string, isNested: boolean): void {
    const paths = candidates.map(nativePath);
    const found = paths.find((path) => existsSync(path));
    const isInstalled = !/[\\/]/.test(name) && paths.some((path) => isOnPath(basename(path)));
    if (found !== undefined) this.#followScript(found, cwd, isNested);
    else if (!isInstalled)
      for (const path of paths.filter(shellOfScript)) this.#followScript(path, cwd, isNested);
    if (found === undefined ? !isInstalled : !this.scripts.has(found)) return;
    for (const path of paths.slice(0, found === undefined ? undefined : paths.indexOf(found)))
      this.steering.add(path);
  }

  #steerIfPresent(path: string): void {
    if (existsSync(path)) this.steering.add(path);
  }

  #followScript(path: string, cwd: string, isNested: boolean): void {
    if (this.scripts.has(path) || this.#callers.includes(path)) return;
    const text = textOf(path);
    const isChecking = CHECKING_NAME.test(basename(path));
    if (text === undefined && isChecking) this.testPrograms.add(path);
    // A compiled program is a product of the code under test, and the acceptance may well rebuild it.
    if (text === undefined && existsSync(path)) return;
    const body = text && isShellScript(path, text) ? withOwnFolder(text, path) : undefined;
    if (isNested && !isChecking && !(body && this.#leadsToTests(path, body, cwd))) return;

    this.scripts.add(path);
    if (/\.py$/i.test(path) || /^#!.*python/.test(text ?? '')) this.pythonFolders.add(dirname(path));
    if (body) return void this.follow(body, cwd, true, shellOfScript(path) ?? 'sh');
    for (const name of importsIn(path, text ?? '').filter((module) => JUDGING_NAME.test(module))) {
      const candidates = ['py', 'js', 'mjs', 'cjs', 'ts'].map((ending) =>
        join(dirname(path), `${name}.${ending}`),
      );
      for (const module of candidates.filter((one) => existsSync(one)))
        this.#followScript(module, cwd, false);
    }
  }

  /** A script that stands between the acceptance and its tests decides the result, whatever its name. */
  #leadsToTests(path: string, body: string, cwd: string): boolean {
    const inner = new Reach([...this.#callers, path]).follow(body, cwd, true, shellOfScript(path) ?? 'sh');
    return inner.#runsTests || inner.scripts.size + inner.testPrograms.size > 0;
  }

  /** Whatever a runner is pointed at is a test, whatever its name. */
  #followRunner(runner: string, step: Step, cwd: string): void {
    this.programs.add(runner);
    for (const path of optionValues(step, '-c', '--options')) this.#steerIfPresent(resolve(cwd, path));
    if (step.words.includes('--doctest-modules')) return;
    for (const [at, word] of step.words.entries()) {
      if (
        at === 0 ||
        /^-|\$/.test(word) ||
        /^--(cov|ignore|exclude|watch|test-coverage)/.test(step.words[at - 1] ?? '')
      )
        continue;
      const path = resolve(cwd, word.replace(/::.*/, ''));
      if (word.includes('*')) this.testGlobs.push({ cwd, glob: word });
      else if (/\.(py|[cm]?[jt]sx?|rb|bats)$/.test(path)) this.#followScript(path, cwd, false);
      else if (runner === 'mocha' && entryAt(path)?.isDirectory() && !step.words[at - 1]?.startsWith('-'))
        this.testGlobs.push({ cwd: path, glob: `*.${CODE}` });
    }
  }

  /** A package's own programs come first on the PATH, so a new one could replace `node`. */
  #followBin(program: string | undefined, folder: string): void {
    if (!program) return;
    const path = join(folder, 'node_modules/.bin', program);
    if (
      existsSync(path) ||
      (isOnPath(program) && /^(node|npm|npx|(ba)?sh|python3?|make|grep|diff|cmp)$/.test(program))
    ) {
      this.steering.add(path);
    }
  }

  #followPackage(step: Step, cwd: string): void {
    const words = step.words.slice(1).map((word) => (TEST_ALIASES.has(word) ? 'test' : word));
    if (step.words.some((word) => IN_MANY_PACKAGES.test(word))) {
      for (const word of words) if (!word.startsWith('-')) this.everyPackageScripts.add(word);
    }
    const [prefix = '.'] = optionValues(step, '--prefix', '--dir', '--cwd', '-C', '--workspace', '-w');
    const manifest = nearestManifest(resolve(cwd, prefix));
    if (manifest === undefined) return;
    const text = textOf(manifest) ?? '';
    const reached = this.packageScripts.get(manifest) ?? new Set();
    this.packageScripts.set(manifest, reached);
    const named = words.filter((word) => typeof jsonAt(text, ['scripts', word]) === 'string');
    for (const name of named.flatMap((word) => [`pre${word}`, word, `post${word}`])) {
      if (reached.has(name)) continue;
      reached.add(name);
      const body = jsonAt(text, ['scripts', name]);
      if (typeof body === 'string') this.follow(body, dirname(manifest));
    }
    for (const program of ['node', 'sh', ...this.programs]) this.#followBin(program, dirname(manifest));
  }

  #followMake(step: Step, cwd: string): void {
    const folder = resolve(cwd, ...optionValues(step, '-C', '--directory'));
    const variables = new Map([
      ['MAKE', 'make'],
      ['CURDIR', folder],
    ]);
    const isConfigured = ['cmake', 'qmake', 'configure'].some((program) => this.programs.has(program));
    for (const name of [...optionValues(step, '-f', '--file'), ...MAKEFILES]) {
      const path = resolve(folder, name);
      if (name !== 'Makefile' || !isConfigured || existsSync(path))
        this.#followMakefile(path, folder, variables);
    }
  }

  #followMakefile(path: string, folder: string, variables: Map<string, string>): void {
    const text = textOf(path);
    if (this.steering.has(path) || GENERATED_MAKEFILE.test(text?.slice(0, 200) ?? '')) return;
    this.steering.add(path);
    if (text === undefined) return;
    this.makefiles.add(path);
    const { recipes, includes } = readMakefile(text, variables);
    // The compiler writes the lists of headers that end in .d.
    for (const name of includes.filter((one) => !one.endsWith('.d') && existsSync(resolve(folder, one))))
      this.#followMakefile(resolve(folder, name), folder, variables);
    for (const recipe of recipes) this.follow(recipe, folder, true, 'sh');
  }
}

/** The runner that a step starts, whether by its name, by `python -m` or as `node --test`. */
function runnerOf(step: Step): string | undefined {
  if (step.words.includes('--test') && /^(node|tsx)$/.test(step.program)) return 'node';
  const [name = step.program] = step.program.startsWith('python') ? optionValues(step, '-m') : [];
  return TEST_RUNNER.test(name) ? name : undefined;
}

const isOnPath = (name: string): boolean =>
  (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, name)));

const isShellScript = (path: string, text: string): boolean =>
  /\.((ba)?sh|bat|cmd|ps1)$/i.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text);

/** Most scripts begin by finding their own folder, which the shell analysis cannot know. */
function withOwnFolder(text: string, path: string): string {
  const self = String.raw`"?\$(?:0|\{0\}|BASH_SOURCE|\{BASH_SOURCE(?:\[0\])?\})"?`;
  const resolved = String.raw`"?\$\((?:realpath|readlink -f) ${self}\)"?`;
  const folder = new RegExp(String.raw`\$\(dirname (?:-- )?(?:${self}|${resolved})\)|\$\{0%/\*\}`, 'g');
  return text
    .replaceAll(folder, () => dirname(path).replaceAll(sep, '/'))
    .replaceAll(/%~dp0/gi, () => dirname(path) + sep)
    .replaceAll(/\$PSScriptRoot/gi, () => dirname(path))
    .replaceAll(/\$\(\s*cd (?:-- )?"?([^"&;\n]+?)"?\s*(?:&&|;)\s*pwd(?: -P)?\s*\)/g, '$1');
}

function optionValues({ words }: Step, ...names: string[]): string[] {
  return words.flatMap((word, index) => {
    const joined = names.find((name) => word.startsWith(`${name}=`));
    if (joined) return word.slice(joined.length + 1);
    return names.includes(word) ? words.slice(index + 1, index + 2) : [];
  });
}

function pythonModule(step: Step, cwd: string): string | undefined {
  const [name] = step.program.startsWith('python') ? optionValues(step, '-m') : [];
  if (name === undefined) return undefined;
  const base = join(cwd, ...name.split('.'));
  return [`${base}.py`, join(base, '__main__.py')].find((path) => existsSync(path));
}

function nearestManifest(folder: string): string | undefined {
  const path = join(folder, 'package.json');
  if (existsSync(path)) return path;
  return dirname(folder) === folder ? undefined : nearestManifest(dirname(folder));
}
