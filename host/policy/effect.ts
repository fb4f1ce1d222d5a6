/** The text of the script files that a command runs, by absolute path, where the tool could read them. */
export type Scripts = Record<string, string>;

/** What a tool call would do. Policy judges these, so it needs to know no tool. */
export type Effect =
  /** `path` is absolute, with symbolic links resolved. */
  | { kind: 'read' | 'write'; path: string }
  /** It runs in the workspace. */
  | { kind: 'exec'; command: string; scripts?: Scripts }
  /** Once a host name is resolved, `url` holds the address and `name` the name. */
  | { kind: 'fetch'; url: string; name?: string }
  /** `path` is absolute, or relative to the login's home. */
  | { kind: 'device_read' | 'device_write'; device: string; path: string; home?: string }
  | {
      kind: 'device_exec';
      device: string;
      command: string;
      home?: string;
      /** Default: the login's home. */
      cwd?: string;
      scripts?: Scripts;
      /** Set where the user wrote the command: its scripts as they were then. Only what is new needs a yes. */
      usersScripts?: Scripts;
    }
  /** Something that moss cannot see into, such as another program's tool. */
  | { kind: 'opaque'; description: string };

/** Calls that only read may run side by side. */
export function onlyReads(effects: Effect[]): boolean {
  return effects.every(({ kind }) => kind === 'read' || kind === 'device_read' || kind === 'fetch');
}
