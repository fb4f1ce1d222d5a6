// An app is a line of releases on a board. A name that the user gives is the same app from anywhere. A name
// taken from a folder gets a suffix, so that two projects' `app` folders are two apps.
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { shortHash } from '../../../shared/agent-folder.ts';
import { refuse } from '../../../shared/error.ts';
import { NAME_PATTERN, Releases } from '../../../shared/release-wire.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import type { Board, CallOptions } from '../link/board.ts';

const SUFFIX_DIGITS = 8;

/** Stands for a path on this machine, without telling the board what it is. */
export function placeId(path: string): string {
  return shortHash(`${hostname()}\0${path}`);
}

export function tidied(text: string): string {
  const words = text.normalize().replaceAll(/[^\p{L}\p{M}\p{N}._-]+/gu, '-');
  return (
    Array.from(words.replace(/^[.\p{M}-]+/u, ''))
      .slice(0, 48)
      .join('') || 'app'
  );
}

export function nameFor(source: string): string {
  return `${tidied(basename(source))}-${placeId(source).slice(0, SUFFIX_DIGITS)}`;
}

export function checkedName(given: string): string {
  const name = given.trim().normalize();
  if (NAME_PATTERN.test(name)) return name;
  refuse(
    `"${given}" cannot be the name of an app.`,
    'Use up to 60 letters, digits, dots, dashes and underscores, starting with a letter or digit.',
  );
}

/** Takes an app's full name, or the name of the folder that this workspace deployed. */
export function appCalled(
  board: Board,
  apps: { name: string; workspace: string }[],
  given: string,
  workspace: string,
): string | undefined {
  const [typed, here] = [given.trim().normalize(), placeId(workspace)];
  const isOwn = (app: (typeof apps)[number]): boolean =>
    app.workspace === here && app.name.slice(0, -SUFFIX_DIGITS - 1) === tidied(basename(typed));
  const own = apps.filter(isOwn).map((app) => app.name);
  const matches = [...apps.map((app) => app.name).filter((name) => name === typed), ...own];
  if (matches.length > 1) {
    refuse(
      `"${given}" may mean ${matches.join(' or ')} on ${board.id}.`,
      'Give the name with its suffix. Outside this workspace, a name means exactly that app.',
    );
  }
  return matches[0];
}

export async function findApp(
  board: Board,
  given: string,
  workspace: string,
  options: CallOptions,
): Promise<string> {
  const { apps } = await board.call(Releases.ListApps, {}, options);
  const found = appCalled(board, apps, given, workspace);
  if (found !== undefined) return found;
  const names = apps.map((app) => app.name);
  const known = names.length === 0 ? ' Nothing is deployed there.' : ` Deployed there: ${names.join(', ')}.`;
  refuse(`${board.id} has no app "${given}".${didYouMean(given.trim().normalize(), names) || known}`);
}
