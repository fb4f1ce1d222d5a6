import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { readStart } from '../../shared/read-start.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { decodeText } from '../../shared/text.ts';
import { configDir } from '../config/folder.ts';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const LONGEST = 40_000;

export interface Instructions {
  path: string;
  text: string;
}

/** From the repository's root down to the workspace; outside a repository, the workspace alone. */
function foldersDownTo(workspace: string): string[] {
  const folders = [workspace];
  for (let folder = workspace; !existsSync(join(folder, '.git')); folders.unshift(folder)) {
    if (folder === dirname(folder)) return [workspace];
    folder = dirname(folder);
  }
  return folders;
}

/** A stranger's checkout could link its AGENTS.md to one of the user's private files. */
function readInside(root: string | undefined, path: string): Instructions[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  if (root !== undefined && !realpathSync(path).startsWith(join(root, sep))) return [];
  // No character takes more than four bytes, so this is enough to tell whether there is more.
  const text = decodeText(readStart(path, 5 * LONGEST))
    .replaceAll('\r\n', '\n')
    .trim();
  const rest = text.length > LONGEST ? `\n[Cut at ${LONGEST} characters: read the file for the rest.]` : '';
  return [{ path, text: maskSecrets(text).slice(0, LONGEST) + rest }];
}

/** The user's own instructions and then the project's, the most specific last. */
export function loadInstructions(workspace: string): Instructions[] {
  const folders = foldersDownTo(workspace);
  const found = [
    ...readInside(undefined, join(configDir(), 'AGENTS.md')),
    ...folders.flatMap((folder) => NAMES.flatMap((name) => readInside(folders[0], join(folder, name)))),
  ];
  // CLAUDE.md is often a link to AGENTS.md, a copy of it, or a line that points at it.
  return found.filter(
    ({ text }, index) =>
      !['', '@AGENTS.md'].includes(text) && found.findIndex((other) => other.text === text) === index,
  );
}
