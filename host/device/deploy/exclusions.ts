// Which files a deploy leaves out: what git ignores, and private names. .mossignore and --include overrule git.
import type { Dirent } from 'node:fs';
import { join, sep } from 'node:path';
import { parentOf } from '../../../shared/manifest.ts';
import {
  admitting,
  foldersAbove,
  ignoredBy,
  ignoreFile,
  linesOf,
  unlessOverruled,
  type IgnoreFile,
  type Locate,
} from '../../workspace/ignore-files.ts';
import type { Choice } from '../../workspace/walk.ts';

/** History, moss's own state, and the usual homes of keys, tokens and passwords. */
const PRIVATE_NAMES = [
  String.raw`\.(git|moss|env(\..*)?|envrc(\..*)?|direnv)`,
  String.raw`\.(ssh|gnupg|password-store)|id_(rsa|dsa|ecdsa|ed25519)([-_][\w-]+)?`,
  String.raw`\.(aws|azure|aliyun|kube|kaggle|huggingface|boto|s3cfg|ossutilconfig|vault-token)`,
  String.raw`[._]netrc|\.(git-credentials|pypirc|pgpass|my\.cnf|(bash|zsh|python)_history)`,
  String.raw`\.docker/config\.json|\.(cargo|gem)/credentials(\.toml)?|\.config/(moss|gh|gcloud|rclone)`,
  String.raw`huggingface/(token|stored_tokens)`,
].join('|');
const PRIVATE_PATH = new RegExp(`(^|/)(${PRIVATE_NAMES})$`, 'i');
const SPELLS_PRIVATE = new RegExp(`(^|/)(${PRIVATE_NAMES}|\\.npmrc)(/|$)`, 'i');

/** Most projects' .npmrc holds only settings that their build needs. */
const NPM_LOGIN = /^[^#;]*_(auth|authToken|password)\s*=\s*(?!"?\$\{)\S/;

export type IgnoreReason = 'private' | 'ignored';

/** The .mossignore files that reach into a folder, nearest first. */
interface Inside {
  files: IgnoreFile[];
  /** Their `!` lines, without the mark. */
  wishes: { wish: string; locate: Locate }[];
  /** Those that spell out a private name. A wide pattern such as `!*` releases no secret. */
  wishedPrivate: IgnoreFile[];
  /** Set when the folder is left out, and is entered only to reach a path that the user included. */
  reason?: IgnoreReason;
}

function withMossignore(outer: Inside, folder: string, locate: Locate): Inside {
  // To git a lone CR is part of a name. In our own file it ends a line.
  const lines = linesOf(`${folder}${sep}.mossignore`).flatMap((line) => line.split('\r'));
  if (lines.length === 0) return outer;
  const wishes = lines.filter((line) => line.startsWith('!')).map((line) => line.slice(1).trimEnd());
  const spelt = wishes.filter((wish) => SPELLS_PRIVATE.test(wish.replaceAll('*', '')));
  return {
    ...outer,
    files: [...ignoreFile(lines, locate), ...outer.files],
    wishes: [...wishes.map((wish) => ({ wish: wish.replace(/^\//, ''), locate })), ...outer.wishes],
    wishedPrivate: [...ignoreFile(spelt, locate), ...outer.wishedPrivate],
  };
}

/** Decides for one walk over a build. `include` holds paths from its root. */
export function chooser(
  root: string,
  workspace: string,
  include: string[],
): {
  choose: (path: string, entry: Dirent, isIgnored: boolean) => Choice | undefined;
  privates: Set<string>;
} {
  let above: Inside = { files: [], wishes: [], wishedPrivate: [] };
  for (const { folder, locate } of foldersAbove(root, workspace).toReversed())
    above = withMossignore(above, folder, locate);
  above = { ...above, files: unlessOverruled(above.files) };
  const folders = new Map([['', withMossignore(above, root, (path) => path)]]);
  const privates = new Set<string>();

  const isPrivate = (path: string): boolean =>
    PRIVATE_PATH.test(path) ||
    (/(^|\/)\.npmrc$/.test(path) && linesOf(join(root, path)).some((line) => NPM_LOGIN.test(line)));

  /** Undefined means that git's rules decide. */
  function fateOf(path: string, tested: string, inside: Inside): IgnoreReason | 'sent' | undefined {
    const named = include.filter((included) => `${path}/`.startsWith(`${included}/`));
    if (named.some((included) => included === path || isPrivate(included))) return 'sent';
    if (inside.reason === 'private' || isPrivate(path)) {
      return ignoredBy(inside.wishedPrivate, tested) ? 'sent' : 'private';
    }
    if (named.length > 0) return 'sent';
    const isIgnored = ignoredBy(inside.files, tested);
    if (isIgnored === undefined) return inside.reason;
    return isIgnored ? 'ignored' : 'sent';
  }

  function choose(path: string, entry: Dirent, isIgnored: boolean): Choice | undefined {
    const inside = folders.get(parentOf(path)) ?? above;
    const tested = entry.isDirectory() ? `${path}/` : path;
    const fate = fateOf(path, tested, inside);
    if (fate === 'private') privates.add(path);
    if (!entry.isDirectory()) return fate && (fate === 'sent' ? 'take' : 'leave');

    const holdsNamed =
      inside.wishes.some(({ wish, locate }) => wish.startsWith(locate(tested))) ||
      include.some((included) => included.startsWith(tested));
    const reason = fate === 'sent' ? undefined : fate;
    if (reason && !holdsNamed) return 'leave';
    const outer = { ...inside, files: admitting(inside.files, tested), reason };
    const locate: Locate = (inner) => inner.slice(tested.length);
    folders.set(path, withMossignore(outer, join(root, path), locate));
    if (fate === 'sent') return 'take';
    return reason || (isIgnored && holdsNamed) ? 'search' : undefined;
  }

  return { choose, privates };
}
