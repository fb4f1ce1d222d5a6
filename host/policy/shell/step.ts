/** Where a command runs. Both are absolute POSIX paths; one with a drive, such as /C:/app, means that cmd reads it. */
export interface Place {
  cwd: string;
  home: string;
}

export type Shell = 'sh' | 'cmd' | 'powershell';

/** Stands for a board's home where that is not known. Any folder under /home is judged the same way. */
export const BOARD_HOME = '/home/~';

/** The `remote` of a step that runs in a container on the same machine. */
export const CONTAINER = 'a container';

/** Of a device's name, or a step's `remote`. */
export const isThisMachine = (place: string): boolean =>
  /(^|@)(local|localhost|127\.[\d.]+|::1)$/.test(place);

/** Paths are absolute, unless they start with an expansion. Globs and expansions stay as written. */
export interface FileUse {
  /** Every argument that could name a file to open. */
  reads: string[];
  /** Created, changed or removed. */
  writes: string[];
  /** Of the writes, those that reach everything below them. */
  trees: string[];
  /** Of the writes, those that go away. */
  removes: string[];
}

/** One start of one program. An expansion whose value is not known stays as written, such as `$1`. */
export interface Step extends FileUse {
  /** Without its folder. Empty for a bare assignment or redirection. */
  program: string;
  words: string[];
  /** What comes before the words and changes their meaning: `sudo`, `xargs`, `LD_PRELOAD=x`. */
  prefix: string[];
  /** The whole simple command that it is part of, with wrappers and redirections. */
  text: string;
  cwd: string;
  home: string;
  /** Of the writes, those made by redirection. */
  outputs: string[];
  /** It only starts other steps, as `sudo` and `sh -c` do. */
  isLauncher: boolean;
  /** The shell that reads it. */
  shell: Shell;
  /** On Windows, the files that its name may stand for, in the order that they are tried. */
  candidates?: string[];
  /** The file that it executes or sources. */
  script?: string;
  /** The Makefile that it runs recipes from. */
  makefile?: string;
  /** A program in another language that it runs, where the text is known. */
  code?: string;
  /** The script file that holds this step. */
  foundIn?: string;
  /** The other machine that it runs on, by way of `ssh` or the like. */
  remote?: string;
  /** Why nobody can tell what it will run. */
  unreadable?: string;
  /** It calls the function that it is in, in a pipe or in the background. */
  forksItself?: boolean;
}

/** Ends the text of a script that goes on past what moss reads. No script that is read holds this character. */
export const CUT_SHORT = '\0';
export const UNREAD = 'its script is longer, or starts more scripts, than moss reads';
