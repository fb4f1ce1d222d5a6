// Follows a command to what decides its result: scripts, package scripts and the files that steer its programs.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { decodeText } from '../../../shared/text.ts';
import { analyzeShell } from '../../policy/shell/analyze.ts';
import type { Step } from '../../policy/shell/step.ts';
import { CHECKING_NAME, PROGRAM_FILES } from './conventions.ts';
import { jsonAt } from './part.ts';

const LARGEST_SCRIPT_BYTES = 4 * 1024 * 1024;
const PACKAGE_MANAGERS = new Set(['npm', 'pnpm', 'yarn', 'bun', 'npm-run-all', 'run-s', 'run-p']);
const TEST_ALIASES = new Set(['t', 'tst', 'it', 'cit']);

export class Reach {
  /** What is executed. Some may not exist yet. */
  readonly scripts = new Set<string>();
  /** Files whose content, or absence, steers a program. */
  readonly steering = new Set<string>();
  /** For each package.json, the names of the scripts that are run. */
  readonly packageScripts = new Map<string, Set<string>>();
  /** Folders that Python imports from first. */
  readonly pythonFolders = new Set<string>();
  readonly programs = new Set<string>();

  /** `isNested`: the command is the body of a script or a recipe. */
  follow(command: string, cwd: string, isNested = false): this {
    for (const step of analyzeShell(command, { cwd, home: homedir() }).steps) {
      const here = step.cwd;
      if (step.remote !== undefined) continue;
      this.programs.add(step.program);
      const script = step.script ?? pythonModule(step, here);
      if (script !== undefined) this.#followScript(script, here, isNested);
      if (/^python[\d.]*$/.test(step.program) && !step.script) this.pythonFolders.add(here);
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

  #steerIfPresent(path: string): void {
    if (existsSync(path)) this.steering.add(path);
  }

  #followScript(path: string, cwd: string, isNested: boolean): void {
    if (this.scripts.has(path) || (isNested && !CHECKING_NAME.test(basename(path)))) return;
    const text = textOf(path);
    // A compiled program is a product of the code under test, and the acceptance may well rebuild it.
    if (text === undefined && existsSync(path)) return;
    this.scripts.add(path);
    const [firstLine = ''] = (text ?? '').split('\n', 1);
    if (path.endsWith('.py') || /^#!.*python/.test(firstLine)) this.pythonFolders.add(dirname(path));
    if (text && (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(firstLine)))
      this.follow(text, cwd, true);
  }

  /** A package's own programs come first on the PATH, so a new one could stand in for `node`. */
  #followBin(program: string | undefined, folder: string): void {
    if (!program) return;
    const path = join(folder, 'node_modules/.bin', program);
    const isOnPath = (process.env.PATH ?? '').split(delimiter).some((dir) => existsSync(join(dir, program)));
    if (
      existsSync(path) ||
      (isOnPath && /^(node|npm|npx|(ba)?sh|python3?|make|grep|diff|cmp)$/.test(program))
    ) {
      this.steering.add(path);
    }
  }

  #followPackage(step: Step, cwd: string): void {
    const [prefix = '.'] = optionValues(step, '--prefix', '--dir', '--cwd', '-C', '--workspace', '-w');
    const manifest = nearestManifest(resolve(cwd, prefix));
    if (manifest === undefined) return;
    const text = textOf(manifest) ?? '';
    const reached = this.packageScripts.get(manifest) ?? new Set();
    this.packageScripts.set(manifest, reached);
    const named = step.words
      .slice(1)
      .map((word) => (TEST_ALIASES.has(word) ? 'test' : word))
      .filter((word) => typeof jsonAt(text, ['scripts', word]) === 'string');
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
    for (const name of [...optionValues(step, '-f', '--file'), ...(PROGRAM_FILES.make ?? [])]) {
      const path = resolve(folder, name);
      if (this.steering.has(path)) continue;
      this.steering.add(path);
      for (const [, recipe = ''] of (textOf(path) ?? '').matchAll(/^\t[@+-]*(.*)$/gm))
        this.follow(recipe, folder, true);
    }
  }
}

/** Undefined unless it is a text file of a script's size. */
function textOf(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > LARGEST_SCRIPT_BYTES) return undefined;
  const bytes = readFileSync(path);
  return bytes.includes(0) ? undefined : decodeText(bytes).replaceAll('\r\n', '\n');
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
