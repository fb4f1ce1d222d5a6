import type { Prompt } from '../device/link/prompt.ts';

/** Give at most one of the first four. The default is the check's `device`, and then the only registered board. */
export interface BoardOptions {
  /** `local` is this machine. It is never chosen for you, so that CI cannot pass by measuring its runner. */
  device?: string;
  devices?: string | string[];
  /** Each is `key=value`, and a board must carry all of them. */
  labels?: string[];
  all?: boolean;
  /** How many boards go first. The others are measured only if those pass. */
  canary?: number;
  concurrency?: number;
  /** Asks a person for a password, or which board is meant. Without it, either need is an error. */
  prompt?: Prompt;
}
