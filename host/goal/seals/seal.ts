import type { Part } from './part.ts';

export type SealReason =
  | 'check file'
  | 'probe'
  | `${'before' | 'ready' | 'after'} command`
  | 'reference data'
  | 'undeployed data'
  | 'acceptance script'
  | 'test'
  | 'runner configuration'
  | 'installed package'
  | 'bound'
  | 'your settings'
  | 'protected'
  | 'moss settings'
  | 'holdout';

/** A folder in node_modules, or a module in site-packages, and the release of it that was installed. */
export interface InstalledPackage {
  path: string;
  version: string;
}

/** A file that must stay as it was before the first turn. */
export interface SealedFile {
  path: string;
  why: SealReason;
  /** Of all its bytes; null if it did not exist. */
  digest: string | null;
  mode: number;
  /** Where it pointed, if it was a symbolic link. */
  link?: string;
  /** A test may write this file itself, so a change is undone before the acceptance and is not tampering. */
  isOutput?: boolean;
  /** The package that it belongs to. The seal ends when another release replaces that. */
  of?: InstalledPackage;
  /** Set where only a part of the file judges the work, and the rest may change. */
  part?: { of: Part; held: string[] };
}

/** A place where no new file may appear. */
export interface ClosedGlob {
  root: string;
  glob: string;
  why: SealReason;
  /** The paths that already matched when the seals were placed. */
  present: string[];
}

/** Plain data, so that a resumed run holds the same seals. Paths are absolute. */
export interface Seals {
  workspace: string;
  /** The run that keeps the originals, where several runs share these seals. */
  keptBy?: string;
  /** Milliseconds since the epoch. */
  placedAt: number;
  files: SealedFile[];
  closed: ClosedGlob[];
  /** The globs that the user excluded from sealing. */
  released: string[];
  /** Scripts that the acceptance runs, but that did not exist: the model will be their author. */
  unwritten: string[];
  /** Test programs that are built, or may be. */
  testPrograms: { path: string; wasCompiled: boolean }[];
  /** The names of the programs that the acceptance starts. */
  programs: string[];
  /** The names of the modules that sealed files load. */
  imports: string[];
  /** The imported modules that could already end or skip a test when the seals were placed. */
  stoppedBefore: string[];
}
