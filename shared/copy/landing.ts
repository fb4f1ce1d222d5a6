// Where a copy's sources land, by the rules of `cp -r`, and which names a sender may use.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { Exit, MossError } from '../error.ts';
import { outOfOrder } from './channel.ts';
import { draftPath } from './drafts.ts';
import { cannot, type Entry, fitsName, type Request, type Side, TOP, where } from './side.ts';

export type Landing =
  /** Each source goes into this folder, under its own name. */
  | { kind: 'into'; path: string }
  /**
   * The one source gets this path. For a folder, `marker` stands beside it until the copy is over. Without it
   * a second try would find the folder there, and start afresh inside it.
   */
  | { kind: 'as'; path: string; marker?: string };

const WINDOWS_REFUSES =
  /[\0-\x1f<>:"\\|?*]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** On Windows such a name would mean another folder, a device or a hidden stream. */
export function isStorable(name: string, platform = process.platform): boolean {
  return platform !== 'win32' || !WINDOWS_REFUSES.test(name);
}

/** Refuses an entry that could lie outside the destination, or that the user did not ask for. */
export function admitEntry(
  { kind, name, parent, modifiedAt }: Entry,
  earlier: Entry[],
  { sources }: Request,
): void {
  if (Number.isNaN(new Date(modifiedAt).getTime())) throw outOfOrder('a time that is none');
  const isOnePart = !/^\.{0,2}$|[/\0]/.test(name);
  const isAdmitted =
    parent === TOP
      ? // A source is followed, so it is never a link. As one it would lead the next copy elsewhere.
        kind !== 'link' &&
        sources.some((source) =>
          name === '' ? source.name === '' : isOnePart && fitsName(source.name, name),
        )
      : isOnePart && earlier[parent]?.kind === 'folder';
  if (!isAdmitted) throw outOfOrder(`the name ${JSON.stringify(name)}, which is no part of this copy`);
}

function land(path: string, tops: Entry[], { key, sources }: Request, side: Side): Landing {
  const found = statSync(path, { throwIfNoEntry: false });
  // The user named this path, so its links are followed. No link below it is.
  const real = found ? realpathSync.native(path) : join(realpathSync.native(dirname(path)), basename(path));
  const isOne = tops.length === 1 && sources.length === 1;
  const marker = isOne && tops[0]?.kind === 'folder' ? draftPath(real, key) : undefined;
  if (found?.isDirectory() && !(marker && existsSync(marker))) return { kind: 'into', path: real };
  if (isOne && (marker || !(path.endsWith('/') || path.endsWith(sep))))
    return { kind: 'as', path: real, marker };
  throw new MossError(Exit.failed, `There is no folder ${real} ${where(side)}.`, { next: 'Make it first.' });
}

export function landingOf(entries: Entry[], request: Request, side: Side): Landing {
  const path = side.locate(request.destination);
  const tops = entries.filter(({ parent }) => parent === TOP);
  try {
    return land(path, tops, request, side);
  } catch (error) {
    throw new MossError(Exit.failed, cannot(side, 'write', path, error));
  }
}
