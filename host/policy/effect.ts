/** What a tool call would do. Policy judges these, so it needs to know no tool. */
export type Effect =
  /** `path` is absolute, with symbolic links resolved. */
  | { kind: 'read' | 'write'; path: string }
  | { kind: 'exec'; command: string }
  | { kind: 'fetch'; url: string }
  | { kind: 'device_read' | 'device_write'; device: string; path: string }
  | { kind: 'device_exec'; device: string; command: string }
  /** Something that moss cannot see into, such as another program's tool. */
  | { kind: 'opaque'; description: string };
