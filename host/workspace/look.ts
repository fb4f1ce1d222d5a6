// One look at a workspace: a moment in which nothing runs and moss writes nothing there. Whoever asks about that
// moment shares the look, and so nothing is found out twice. After a command, a turn or a restore, take a new one.
import { type Dirent, readdirSync } from 'node:fs';
import type { FileStates } from './file-states.ts';

/** By name. It throws as `readdir` does. */
export const entriesIn = (folder: string): readonly Dirent[] =>
  readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));

/** Its moment begins with the first question, so it may be made beforehand. */
export class Look {
  /** What a checkpoint of this moment holds, by workspace. */
  readonly checkpoints = new Map<string, FileStates>();
  readonly #folders = new Map<string, readonly Dirent[]>();

  entriesIn(folder: string): readonly Dirent[] {
    let entries = this.#folders.get(folder);
    if (!entries) this.#folders.set(folder, (entries = entriesIn(folder)));
    return entries;
  }
}
