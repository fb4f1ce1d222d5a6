// What starting a command takes and gives, on any system.
import type { ChildProcess } from 'node:child_process';
import type { LineFailure } from '../../../shared/strict/runtime.ts';
import type { Role } from '../../../shared/strict/script.ts';

export interface Processes {
  child: ChildProcess;
  /** The command's own exit status, or null if it left none. Rejects if nothing could be started. */
  status: Promise<number | null | LineFailure>;
  /** Call before the first signal. */
  settle(): Promise<void>;
  /** Returns how many of the command's own processes it found, where the system can tell. */
  signal(name: 'SIGTERM' | 'SIGKILL'): number;
}

export interface StartOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  hasInput: boolean;
  /** Words to run the shell under, such as a sandbox. */
  wrapper: string[];
  role: Role | undefined;
}
