// What a front end gives every operation beside its input: a way to stop it, to watch it, and to ask the user.
import type { Prompt } from '../device/link/prompt.ts';
import type { Listener } from '../ledger/events.ts';

interface Menus {
  /** Undefined where the user backed out. */
  pick<T>(title: string, options: [label: string, value: T][], signal: AbortSignal): Promise<T | undefined>;
}

export interface Context {
  signal: AbortSignal;
  /** Gets each event of the runs that the operation starts or resumes. */
  listener?: Listener;
  /** Asks for a password, or which board is meant. Without it, either need is an error. */
  prompt?: Prompt & Partial<Menus>;
  /** Gets what is worth a warning but stops nothing, such as a hook's complaint. */
  warn?: (text: string) => void;
}
