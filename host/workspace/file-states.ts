// What is known of some files, folder by folder. A folder is named by its content, as a tree is in git, so one in
// which nothing changed is not stored again, and need not be read to be compared.
import { hashOf, hasObject, loadObject, storeObject } from './objects.ts';

export type FileState =
  | { kind: 'file'; object: string; mode: number }
  | { kind: 'link'; target: string }
  /** Too large, unreadable, or holding a secret. A change is noticed, but cannot be undone. */
  | { kind: 'uncopied'; stamp: string }
  | { kind: 'absent' };

export const ABSENT: FileState = { kind: 'absent' };

export function isSame(a: FileState, b: FileState): boolean {
  if (a.kind === 'file' && b.kind === 'file') return a.object === b.object && a.mode === b.mode;
  return JSON.stringify(a) === JSON.stringify(b);
}

/** The folder closes with `/`, and is empty at the top. */
export function splitPath(path: string): [folder: string, name: string] {
  const start = path.lastIndexOf('/') + 1;
  return [path.slice(0, start), path.slice(start)];
}

type Files = ReadonlyMap<string, FileState>;

const contentOf = (files: Files): Buffer =>
  Buffer.from(JSON.stringify([...files].sort(([a], [b]) => (a < b ? -1 : 1))));

/** The files that lie directly in one folder. It is read from the store only once a file's state is asked for. */
export class Folder {
  readonly object: string;
  readonly #workspace: string;
  #names: string | undefined;
  #nameSet: Set<string> | undefined;
  #files: Files | undefined;

  constructor(workspace: string, object: string, known: { names?: string; files?: Files } = {}) {
    this.object = object;
    this.#workspace = workspace;
    this.#names = known.names;
    this.#files = known.files;
  }

  static store(workspace: string, files: Files): Folder {
    return new Folder(workspace, storeObject(workspace, contentOf(files)), { files });
  }

  /** As `store`, for what is only read. */
  static of(workspace: string, files: Files): Folder {
    return new Folder(workspace, hashOf(contentOf(files)), { files });
  }

  /** By name. No schema is needed: the hash shows that these are the bytes that were stored. */
  get files(): Files {
    return (this.#files ??= new Map(JSON.parse(loadObject(this.#workspace, this.object).toString())));
  }

  /** With `/` between them. One text for each folder is far less work to keep than one for each file. */
  get names(): string {
    return (this.#names ??= [...this.files.keys()].join('/'));
  }

  get isLost(): boolean {
    return !this.#files && !hasObject(this.#workspace, this.object);
  }

  has(name: string): boolean {
    return (this.#nameSet ??= new Set(this.names.split('/'))).has(name);
  }
}

/** By path from the workspace, with forward slashes. */
export class FileStates {
  /** By their paths, as `splitPath` gives them. None is empty. */
  readonly folders: ReadonlyMap<string, Folder>;
  /** The paths that were looked for, and not found. */
  readonly absent: ReadonlySet<string>;

  constructor(folders: ReadonlyMap<string, Folder>, absent: ReadonlySet<string>) {
    this.folders = folders;
    this.absent = absent;
  }

  static of(states: Iterable<[path: string, state: FileState]>, make: (files: Files) => Folder): FileStates {
    const [folders, absent] = [new Map<string, Map<string, FileState>>(), new Set<string>()];
    for (const [path, state] of states) {
      const [folder, name] = splitPath(path);
      if (state.kind === 'absent') absent.add(path);
      else folders.set(folder, (folders.get(folder) ?? new Map<string, FileState>()).set(name, state));
    }
    return new FileStates(new Map([...folders].map(([path, files]) => [path, make(files)])), absent);
  }

  get(path: string): FileState | undefined {
    const [folder, name] = splitPath(path);
    return this.absent.has(path) ? ABSENT : this.folders.get(folder)?.files.get(name);
  }

  has(path: string): boolean {
    const [folder, name] = splitPath(path);
    return this.absent.has(path) || this.folders.get(folder)?.has(name) === true;
  }

  *keys(): Generator<string> {
    for (const [folder, { names }] of this.folders) for (const name of names.split('/')) yield folder + name;
    yield* this.absent;
  }

  *[Symbol.iterator](): Generator<[string, FileState]> {
    for (const [folder, { files }] of this.folders)
      for (const [name, state] of files) yield [folder + name, state];
    for (const path of this.absent) yield [path, ABSENT];
  }
}
