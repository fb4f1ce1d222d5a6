// The installed packages that the tests judge with: their assertion libraries and their runner. Only those are
// looked at, so the size of node_modules or a venv costs nothing. A package may still be upgraded or removed.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, sep } from 'node:path';
import { entryAt, textOf } from './entry.ts';
import { findPaths } from './globs.ts';
import { importsIn } from './imports.ts';
import { jsonAt } from './part.ts';
import { foldersAbove } from './products.ts';
import type { InstalledPackage } from './seal.ts';

const MOST_FILES = 1500;
/** So that one large library, such as torch, leaves room for the others. */
const MOST_OF_ONE = 400;
const LARGEST_BYTES = 2 ** 20;
const BARE_SPECIFIER = /\b(?:require|import|from)[\s(]*['"]((?:@[\w.-]+\/)?\w[\w.-]*)['"/]/g;
const JUDGING = /assert|expect|chai|match|approx|compar|equal|testing|runner|outcome/i;
const PYTEST = ['pytest', '_pytest', 'pluggy'];

const namesIn = (folder: string): string[] =>
  entryAt(folder) && existsSync(`${folder}/.`) ? readdirSync(folder) : [];
const manifestOf = (folder: string): string => textOf(join(folder, 'package.json')) ?? '';

function nodePackage(name: string, from: string): string | undefined {
  const folder = join(from, 'node_modules', name);
  if (!existsSync(folder)) return dirname(from) === from ? undefined : nodePackage(name, dirname(from));
  // A link that leads out of node_modules is one of the project's own packages.
  const real = realpathSync(folder);
  return real.split(sep).includes('node_modules') ? real : undefined;
}

function nodePackages(workspace: string, judges: string[], programs: string[]): InstalledPackage[] {
  const named = judges
    .filter((path) => /\.[cm]?[jt]sx?$/.test(path))
    .flatMap((path) =>
      [...(textOf(path) ?? '').matchAll(BARE_SPECIFIER)].map(([, name = '']) => `${name}\0${dirname(path)}`),
    );
  const folders = new Set(
    [...new Set(named), ...programs.filter(Boolean).map((name) => `${name}\0${workspace}`)].flatMap(
      (pair) => {
        const [name = '', from = ''] = pair.split('\0');
        return nodePackage(name, from) ?? [];
      },
    ),
  );
  // A set's loop also visits what is added to it meanwhile.
  for (const folder of folders) {
    if (folders.size > MOST_FILES / 5) break;
    for (const name of Object.keys(jsonAt(manifestOf(folder), ['dependencies']) ?? {})) {
      const found = nodePackage(name, folder);
      if (found) folders.add(found);
    }
  }
  return [...folders]
    .filter((folder) => folder.startsWith(workspace + sep))
    .map((path) => ({ path, version: String(jsonAt(manifestOf(path), ['version'])) }));
}

function sitePackages(workspace: string): string[] {
  const venvs = namesIn(workspace)
    .map((name) => join(workspace, name))
    .filter((folder) => existsSync(join(folder, 'pyvenv.cfg')));
  const active = [process.env.VIRTUAL_ENV, process.env.CONDA_PREFIX].flatMap((folder) => folder || []);
  return [...new Set([...venvs, ...active, join(homedir(), '.local')])]
    .flatMap((root) => [
      join(root, 'Lib'),
      ...namesIn(join(root, 'lib')).map((name) => join(root, 'lib', name)),
    ])
    .map((folder) => join(folder, 'site-packages'))
    .filter((folder) => existsSync(folder))
    .map((folder) => realpathSync(folder));
}

/** The folder in which pip describes the release that a module belongs to. */
function distributionOf(path: string): string | undefined {
  const [site, name] = [dirname(path), basename(path)];
  const isLikely = (one: string): number =>
    Number(one.toLowerCase().startsWith(name.replace(/^_|\.py$/g, '').toLowerCase()));
  const listed = new RegExp(`^${name.replace('.', '\\.')}[/,]`, 'm');
  return namesIn(site)
    .filter((one) => one.endsWith('.dist-info'))
    .sort((a, b) => isLikely(b) - isLikely(a))
    .find((one) => listed.test(textOf(join(site, one, 'RECORD')) ?? ''));
}

function pythonPackages(sites: string[], judges: string[], programs: string[]): InstalledPackage[] {
  const imported = judges
    .filter((path) => path.endsWith('.py'))
    .flatMap((path) => importsIn(path, textOf(path) ?? ''));
  const names = [
    ...new Set([...imported, ...(programs.some((name) => /^py\.?test/.test(name)) ? PYTEST : [])]),
  ];
  return sites
    .flatMap((site) => names.flatMap((name) => [join(site, name), join(site, `${name}.py`)]))
    .filter((path) => existsSync(path))
    .flatMap((path) => {
      const version = distributionOf(path) ?? 'undefined';
      // pip notes what it installed from a folder, as it does the project itself.
      return existsSync(join(dirname(path), version, 'direct_url.json')) ? [] : { path, version };
    });
}

/** Whether a package manager has put another release in its place, or none. */
export function wasReplaced({ path, version }: InstalledPackage, workspace: string): boolean {
  if (!existsSync(path)) return true;
  if (basename(dirname(path)) === 'site-packages') return (distributionOf(path) ?? version) !== version;
  const now = String(jsonAt(manifestOf(path), ['version']));
  // An edit can change the number too, but an upgrade also shows in the project's own files.
  const records = foldersAbove(workspace, path)
    .concat(workspace)
    .flatMap((folder) =>
      ['package.json', 'package-lock.json', 'yarn.lock', 'pnpm-lock.yaml'].map((name) => join(folder, name)),
    );
  return now !== version && records.some((file) => textOf(file)?.includes(now));
}

async function codeOf({ path }: InstalledPackage): Promise<string[]> {
  if (path.endsWith('.py')) return [path];
  const files = await findPaths(path, ['**/*.{js,cjs,mjs,py}', 'package.json'], {
    ignore: ['**/{node_modules,tests}'],
  });
  const rank = (file: string): number => (JUDGING.test(relative(path, file)) ? 0 : file.split(sep).length);
  return files
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_OF_ONE)
    .filter((file) => (entryAt(file)?.size ?? 0) <= LARGEST_BYTES);
}

/** `judges` are the sealed tests and scripts. `absent` are places where a new file would be loaded in a package's stead. */
export async function judgingPackages(
  workspace: string,
  judges: string[],
  programs: string[],
): Promise<{ files: Map<string, InstalledPackage>; absent: string[] }> {
  const usesPython = judges.some((path) => path.endsWith('.py'));
  const sites = usesPython ? sitePackages(workspace) : [];
  const ofNode = nodePackages(workspace, judges, programs);
  const rank = ({ path }: InstalledPackage): number => Number(!JUDGING.test(basename(path)));
  const files = new Map<string, InstalledPackage>();
  for (const one of [...pythonPackages(sites, judges, programs), ...ofNode].sort(
    (a, b) => rank(a) - rank(b),
  )) {
    if (files.size >= MOST_FILES) break;
    for (const file of await codeOf(one)) files.set(file, one);
  }
  const testFolders =
    ofNode.length > 0 ? [...new Set(judges.flatMap((path) => foldersAbove(workspace, path)))] : [];
  const absent = [
    ...ofNode.map(({ path }) => `${path}.js`),
    ...sites.flatMap((site) => ['sitecustomize.py', 'usercustomize.py'].map((name) => join(site, name))),
    ...testFolders
      .filter((folder) => !existsSync(join(folder, 'package.json')))
      .map((folder) => join(folder, 'node_modules')),
  ];
  // Runners keep their caches in a node_modules beside the tests, so only the packages' own names are closed there.
  const closed = absent.flatMap((path) =>
    basename(path) === 'node_modules'
      ? ofNode.slice(0, 10).map((one) => join(path, basename(one.path)))
      : path,
  );
  return { files, absent: closed.filter((path) => !entryAt(path)) };
}
