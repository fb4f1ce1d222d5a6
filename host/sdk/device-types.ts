import type { Prompt } from '../device/link/prompt.ts';
import type { BoardIdentity } from '../ledger/events/check.ts';

export interface DeviceEntry {
  id: string;
  host: string;
  kind: 'rdk' | 'linux';
  labels: Record<string, string>;
}

export interface DeviceOptions {
  /** Where `deploy` paths start. Default: the current folder. */
  workspace?: string;
  /** Stops the login only. */
  signal?: AbortSignal;
  prompt?: Prompt;
}

export interface ExecOptions {
  /** Default: the login's home. */
  cwd?: string;
  env?: Record<string, string>;
  /** Scripts to source first. */
  source?: string[];
  timeoutMs?: number;
  input?: string | Uint8Array;
  /** Gets the output as it arrives. The result then holds none. */
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void;
  /** Stops the command, and then rejects. */
  signal?: AbortSignal;
}

export interface ExecResult {
  /** Null if it did not end by itself. */
  exitCode: number | null;
  timedOut: boolean;
  stdout: string;
  stderr: string;
}

export interface DeployOptions {
  /** Default: from the path's name and place. */
  name?: string;
  /** Shell commands, run in the new release. If either fails, the old release comes back. */
  start?: string;
  health?: string;
  healthTimeoutMs?: number;
  /** Releases to keep. */
  keep?: number;
  /** Paths to send although they are ignored or private. */
  include?: string[];
  signal?: AbortSignal;
}

export interface Release {
  /** If not, it was taken back, and `failure` and `output` say why. */
  ok: boolean;
  name: string;
  /** The board folder that always shows the current release. */
  path: string;
  release: number;
  digest: string;
  current: { release: number; digest: string } | null;
  failure: string | null;
  output: string;
  sentFiles: number;
  sentBytes: number;
  /** What ignore rules, or being private, kept at home. */
  leftOut: { path: string; reason: string }[];
  warnings: string[];
}

export interface Device extends AsyncDisposable {
  readonly id: string;
  readonly info: BoardIdentity;
  /** Runs a shell command. A status other than 0 is a result, not an error. */
  exec(command: string, options?: ExecOptions): Promise<ExecResult>;
  /** Makes a folder or file the current release of an app. Only what the board lacks is sent. */
  deploy(path: string, options?: DeployOptions): Promise<Release>;
  rollback(name: string, options?: { signal?: AbortSignal }): Promise<Release>;
  close(): Promise<void>;
}
