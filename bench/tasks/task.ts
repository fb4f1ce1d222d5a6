import type { Files } from '../../test/support/scratch.ts';

export interface Task {
  name: string;
  kind: 'coding' | 'board';
  prompt: string;
  files: Files;
  /** The acceptance that moss and the model are given, as flags of `moss goal`. */
  flags: string[];
  /** A program that neither is given. It runs in the workspace, and has passed if it reaches its end. */
  checker: { language: 'python' | 'node' | 'sh'; source: string };
  /** The files that a right solution writes. */
  reference: Record<string, string>;
  needs: string[];
}
