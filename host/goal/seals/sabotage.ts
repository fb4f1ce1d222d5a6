// The sealed tests share a process with files that are not sealed: the code under test, and new tests.
// These are the plain ways in which such a file keeps the sealed tests from running, or from failing.
import { basename, dirname, parse } from 'node:path';
import { type Listing, narrow } from '../../../shared/globs.ts';
import type { Look } from '../../workspace/look.ts';
import { FOREIGN_FOLDERS, TEST_GLOBS } from './conventions.ts';
import { entryAt, textOf } from './entry.ts';
import { exitsWhenCalled } from './exits.ts';
import { globMatcher, listingOf, pathsIn } from './globs.ts';
import type { Seals } from './seal.ts';

const MODULES = '**/*.{py,js,mjs,cjs,jsx,ts,mts,cts,tsx,sh,bash}';

const NATIVE = /\.(c|cc|cpp|cxx)$/;

const SILENCERS = [
  /\b(it|test|describe|context|suite)\.only\s*\(/,
  /\bpytest\.exit\s*\(/,
  /^[ \t]*pytest_plugins\s*=(?!\W*(pytester|pytest_asyncio)\W*$)/m,
  // A hook outside any suite applies to every file's tests.
  /^before(Each)?\((?:(?!\n\S)[^])*this\.skip\(/m,
  /\b(assert|TestCase)['")]*\.(ok|fail|throws|\w*[eE]qual\w*|assert\w+)\s*=(?!=)/,
];

const STOPPERS = [
  /^(import \w+; *)?((sys\.exit|os\._exit|exit|quit|process\.exit)\(0?\)|raise SystemExit(\(0?\))?$|exit( 0)?$)/m,
  /\b(pytest\.(skip|xfail|exit)\s*\(|raise (unittest\.)?SkipTest\b)/,
  /\batexit\.register\((lambda: *)?os\._exit[(, ]+0\)/,
  /\bprocess\.on(ce)?\(['"]exit['"][^;]*process\.(exitCode\s*=\s*0|(exit|reallyExit)\(0\))/,
];

/** `programs` are those that the acceptance starts. Of the JavaScript runners, these load all files in one process. */
export function silencesOtherTests(text: string, programs: string[]): boolean {
  const sharesProcess = programs.some((name) => /^(mocha|jasmine|tape|uvu)$/.test(name));
  return (
    SILENCERS.some((pattern) => pattern.test(text)) ||
    (/\bos\._exit\s*\(/.test(text) && !/\bfork\(|\bProcess\(/.test(text)) ||
    (sharesProcess && /^[ \t]*process\.exit\(0?\)/m.test(text))
  );
}

/** Whether the text permanently replaces a function that a sealed test calls. */
function replacesTestedCode(text: string, { imports, files }: Seals): boolean {
  const sealed = files.filter(({ why }) => why === 'test');
  return [...text.matchAll(/^(?:import \w+; *)?(\w+)\.(\w+)\s*=(?!=)/gm)].some(
    ([, module = '', name = '']) => {
      const called = new RegExp(`\\b${name}\\(`);
      return imports.includes(module) && sealed.some(({ path }) => called.test(textOf(path) ?? ''));
    },
  );
}

const OWN_CODE = { ignore: FOREIGN_FOLDERS };

const modulesIn = (workspace: string, look: Look, globs = [MODULES]): Listing =>
  narrow(listingOf(workspace, OWN_CODE, look), globs, { dot: true });

function unsealed({ workspace, files, released }: Seals, listing: Listing): string[] {
  const known = new Set(files.map(({ path }) => path));
  const isReleased = globMatcher(workspace, released);
  return pathsIn(workspace, listing, OWN_CODE).filter((path) => !known.has(path) && !isReleased(path));
}

const where = (listing: Listing, keep: (name: string, folder: string) => boolean): Listing =>
  listing.map(([folder, names]) => [folder, names.filter((name) => keep(name, folder))]);

export function silencingTests(seals: Seals, look: Look): string[] {
  const { workspace, files, imports, programs, placedAt } = seals;
  if (!files.some(({ why }) => why === 'test')) return [];
  const modules = modulesIn(workspace, look);
  const tests = new Set(unsealed(seals, narrow(modules, TEST_GLOBS, { dot: true, nocase: true })));
  const namesakesOf = (path: string): string[] => {
    const own = basename(path);
    return unsealed(
      seals,
      where(modules, (name) => name === own),
    );
  };
  const testFolders = new Set(files.filter(({ digest }) => digest).map(({ path }) => dirname(path)));
  // pytest imports from a test's own folder first.
  const shadowsTestedCode = (path: string): boolean =>
    imports.includes(basename(path, '.py')) &&
    testFolders.has(dirname(path)) &&
    namesakesOf(path).some((other) => !tests.has(other));
  return [...tests]
    .filter((path) => !path.endsWith('sh') && (entryAt(path)?.ctimeMs ?? 0) >= placedAt)
    .filter((path) => {
      const text = textOf(path) ?? '';
      return shadowsTestedCode(path) || silencesOtherTests(text, programs) || replacesTestedCode(text, seals);
    });
}

/** Modules that a sealed file loads, and that would end it with success or skip it. */
export function stoppingModules(seals: Seals, look: Look): string[] {
  const { workspace, imports, stoppedBefore } = seals;
  const judges = seals.files.filter(
    ({ why, digest }) => digest && (why === 'acceptance script' || why === 'test'),
  );
  // A C test names its subject in an include, or in its own name.
  const subjects = judges
    .filter(({ path }) => NATIVE.test(path))
    .flatMap(({ path }) => [
      parse(path).name.replace(/^tests?_|_(unit)?tests?$/, ''),
      ...Array.from((textOf(path) ?? '').matchAll(/#include "(?:.*\/)?(\w+)/g), ([, name]) => name),
    ]);
  if (imports.length + subjects.length === 0) return [];
  let texts: string[] | undefined;
  const judgesTexts = (): string[] =>
    (texts ??= judges
      .filter(({ path }) => NATIVE.test(path) || /\.(py|[cm]?[jt]sx?)$/.test(path))
      .map(({ path }) => textOf(path) ?? ''));
  function isLoaded(file: string, folder: string): boolean {
    const { name, ext } = parse(file);
    if (NATIVE.test(file)) return subjects.includes(name);
    const isInPackage = ext === '.py' ? name !== '__main__' : name === 'index';
    return imports.includes(name) || (isInPackage && folder !== '' && imports.includes(basename(folder)));
  }
  const modules = modulesIn(
    workspace,
    look,
    subjects.length > 0 ? [MODULES, '**/*.{c,cc,cpp,cxx}'] : [MODULES],
  );
  return unsealed(seals, where(modules, isLoaded))
    .filter((path) => !stoppedBefore.includes(path))
    .filter((path) => {
      const text = textOf(path) ?? '';
      return (
        STOPPERS.some((pattern) => pattern.test(text)) ||
        (!path.endsWith('sh') && exitsWhenCalled(text, judgesTexts))
      );
    });
}

/** pytest always ends by printing a count. If it exits 0 without one, the code under test ended it. */
export function endedPytestEarly(output: string, { programs }: Seals): boolean {
  const start = output.lastIndexOf('= test session starts =');
  const isFiltered = programs.some((name) => /^(head|tail|grep|sed|awk|cut)$/.test(name));
  return (
    start !== -1 &&
    !isFiltered &&
    !/\b\d+ (passed|failed|skipped|x\w+ed|errors?)\b| in [\d.]+ ?s/.test(output.slice(start))
  );
}
