// Ways in which a revision's copy would still run today's code. With that on both sides, any loss would pass.
import { readFileSync, statSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { commandsAfterBuild } from '../../../shared/check/commands.ts';
import { refuse } from '../../../shared/error.ts';
import { isInside } from '../../../shared/paths.ts';
import { readStart } from '../../../shared/read-start.ts';
import { real } from './moved.ts';

/** The user's tree, the revision's copy, and today's files in git. */
interface Trees {
  root: string;
  folder: string;
  files: string[];
}

/** Not `git diff`, which would rewrite the user's index. */
function hasChanged({ root, folder }: Trees, path: string): boolean {
  const [today, old] = [join(root, path), join(folder, path)];
  const [now, before] = [today, old].map((file) => statSync(file, { throwIfNoEntry: false }));
  if (!now?.isFile()) return false;
  return !before?.isFile() || now.size !== before.size || !readFileSync(today).equals(readFileSync(old));
}

const isElf = (file: string): boolean =>
  statSync(file, { throwIfNoEntry: false })?.isFile() === true &&
  readStart(file, 4).toString('latin1') === '\x7fELF';

/** What a compiler makes, and from what. */
const PRODUCTS: [isMade: (file: string) => boolean, source: RegExp][] = [
  [
    isElf,
    /\.(c|cc|cpp|cxx|h|hh|hpp|cuh?|s|rs|go|zig|pyx|cmake)$|(^|\/)(CMakeLists\.txt|Makefile|Cargo\.toml)$/i,
  ],
  [(file) => /\.[cm]?js$/.test(file) && !file.includes('node_modules'), /\.[cm]?tsx?$/],
  [(file) => /\.(jar|class)$/.test(file), /\.(java|kt)$/],
];

/** `lent` are today's ignored files, which the revision gets too. */
export function refuseBuilt(check: Check, trees: Trees, lent: string[]): void {
  const { root, files } = trees;
  if (check.build !== undefined) return;
  const next = 'Have the check build it (build: or hostBuild:), or name a stored run.';
  const words = new Set(commandsAfterBuild(check).flatMap((text) => text.split(/[\s/;&|'"]+/)));
  const program = lent.find((path) => words.has(basename(path)) && isElf(join(root, path)));
  if (program !== undefined)
    refuse(`The program ${program} is not in git, so the baseline would run today's.`, next);
  // The revision has made its own by now, so what it still lacks is somebody else's library.
  if (check.hostBuild) return;
  for (const [isMade, pattern] of PRODUCTS) {
    const product = lent.find((path) => isMade(join(root, path)));
    const source = product && files.find((path) => pattern.test(path) && hasChanged(trees, path));
    if (source)
      refuse(`${source} has changed, but ${product} is not in git, so the baseline would run today's.`, next);
  }
}

/** A whole path in a command leads to the user's tree, wherever the command runs. */
export function refuseWholePaths(check: Check, trees: Trees): void {
  const { root, files } = trees;
  const texts = [...commandsAfterBuild(check), check.build, check.hostBuild, ...Object.values(check.env)];
  const path = texts
    .flatMap((text) => (text ?? '').split(/[\s;&|'"=:()]+/))
    .flatMap((word) => (isAbsolute(word) ? real(word) : []))
    .filter((word) => isInside(word, root))
    .find((word) => files.some((file) => isInside(join(root, file), word) && hasChanged(trees, file)));
  if (path === undefined) return;
  refuse(
    `The check names ${path} by its whole path, so the baseline would use today's files too.`,
    'Give the path from the folder that the command runs in.',
  );
}
