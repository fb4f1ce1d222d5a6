// What steers the acceptance from outside the workspace: tools' settings in the user's home, and the PATH.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import type { Part } from './part.ts';

/** Registries, proxies and logins may change. These lines choose what runs, or whether it does. */
const linesWith = (keys: string): Part => ({ format: 'matches', pattern: `^[ \\t"']*(${keys})\\b.*` });

const NPM = linesWith(
  'script[-_]shell|shell[-_]emulator|node[-_]options|ignore[-_]scripts|if[-_]present|onload[-_]script|(user|global)config|workspaces?',
);
const YARN = linesWith('script-shell|yarn-?path|ignore-scripts|plugins|injectEnvironmentFiles');
const CARGO = linesWith('([\\w.-]+\\.)?(runner|rustc(-workspace)?-wrapper|rustc|rustflags)');

const SETTINGS: Record<string, Record<string, Part | undefined>> = {
  npm: { '.npmrc': NPM },
  npx: { '.npmrc': NPM },
  pnpm: { '.npmrc': NPM, '.config/pnpm/rc': NPM },
  yarn: { '.npmrc': NPM, '.yarnrc': YARN, '.yarnrc.yml': YARN },
  bun: { '.bunfig.toml': linesWith('preload|shell|root') },
  cargo: { '.cargo/config': CARGO, '.cargo/config.toml': CARGO },
  go: { '.config/go/env': linesWith('GOFLAGS') },
  colcon: { '.colcon/defaults.yaml': undefined },
  rspec: { '.rspec': undefined },
};

/** A runner with no settings in the project takes the nearest above it. */
const FOUND_ABOVE: Record<string, string[]> = {
  pytest: ['pytest.ini', '.pytest.ini', 'conftest.py'],
  mocha: ['js', 'cjs', 'json', 'jsonc', 'yml', 'yaml'].map((ending) => `.mocharc.${ending}`),
};

const JUDGING_PROGRAM = /^(node|npm|npx|(ba)?sh|python3?|py\.?test|make|cmake|ctest|grep|diff|cmp)$/;

const above = (folder: string): string[] =>
  dirname(folder) === folder ? [] : [dirname(folder), ...above(dirname(folder))];

/** The places on the PATH, in the user's home, where a new program would run in place of the installed one. */
function shadowsOf(program: string, workspace: string): string[] {
  const paths = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, program));
  const found = paths.findIndex((path) => existsSync(path));
  // A venv that the work makes in the workspace brings its own python.
  return paths
    .slice(0, Math.max(0, found))
    .filter((path) => path.startsWith(homedir() + sep) && !path.startsWith(workspace + sep));
}

export function outsideSettings(workspace: string, programs: string[]): [path: string, part?: Part][] {
  return programs.flatMap((program): [string, Part?][] => [
    ...Object.entries(SETTINGS[program] ?? {}).map(([name, part]): [string, Part?] => [
      join(homedir(), name),
      part,
    ]),
    ...(Object.hasOwn(FOUND_ABOVE, program) ? above(workspace) : [])
      .flatMap((folder) => (FOUND_ABOVE[program] ?? []).map((name) => join(folder, name)))
      .map((path): [string] => [path]),
    ...(JUDGING_PROGRAM.test(program) ? shadowsOf(program, workspace) : []).map((path): [string] => [path]),
  ]);
}
