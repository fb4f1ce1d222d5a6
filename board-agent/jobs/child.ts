// One running command of a job: its build, a process of its workload, a probe, or a step around them.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import { watchStrict, withChannel } from '../../shared/strict/runtime.ts';
import { allPids, markOf } from '../proc.ts';
import { descriptorTarget, Family, TOKEN_VARIABLE, type Lineage, type Sweep } from './family.ts';
import { PipeReader, type PipeSupply } from './pipes.ts';
import type { Invocation } from './shell.ts';
import type { Stamper } from './stamper.ts';
import { openTerminal } from './terminal.ts';

export interface ExitStatus {
  /** As a shell gives it. */
  exitCode: number;
  signal: string;
  failedLine?: string;
  /** Its name, where the workload is several processes. */
  process?: string;
}

export interface ChildOptions {
  pipes: PipeSupply;
  hasInput: boolean;
  now: () => number;
  /** For a command that is measured. It also gets a terminal, so that it holds no output back. */
  stamper: Pick<Stamper, 'read'> | undefined;
  /** The bytes are valid only during the call. */
  onOutput: (data: Buffer, isStderr: boolean, timeMs: number) => void;
  /** The last of its output may never have been read. */
  onLoss?: () => void;
}

export interface Child {
  lineage: Lineage;
  family: Family;
  /** None of its output has an earlier stamp. */
  startMs: number;
  input: Writable | null;
  /** The process itself, whatever still holds its pipes; or the first part of a strict command that fails. */
  exited: Promise<ExitStatus>;
  setPaused(isPaused: boolean): void;
  /** Stops the whole family, and takes the last of its output. */
  stop(graceMs: number): Promise<Sweep>;
  /** Takes the last of the output, and lets what is in the background run on. */
  release(): void;
}

function exitOf(child: ChildProcess): Promise<ExitStatus> {
  return new Promise((resolve) => {
    child.once('exit', (code, signal) => {
      resolve(
        signal ? { exitCode: 128 + constants.signals[signal], signal } : { exitCode: code ?? 0, signal: '' },
      );
    });
  });
}

interface Reader {
  setPaused?(isPaused: boolean): void;
  close(sparesWriters: boolean): void | Promise<void>;
}

async function openReader(
  fd: number,
  isStderr: boolean,
  options: ChildOptions,
  relay?: number,
): Promise<Reader> {
  const { stamper, now, onOutput } = options;
  if (!stamper) return new PipeReader(fd, (data) => onOutput(data, isStderr, now()));
  return { close: await stamper.read(fd, relay, (data, timeMs) => onOutput(data, isStderr, timeMs)) };
}

export async function startChild(
  { program, args, cwd, env, strict }: Invocation,
  options: ChildOptions,
): Promise<Child> {
  const { pipes, hasInput, stamper, now } = options;
  const [out, err] = [await pipes.take(), await pipes.take()];
  const token = randomBytes(8).toString('hex');
  const targets = [out, err].map(({ readFd }) => descriptorTarget(process.pid, readFd)).filter(Boolean);
  const opening = stamper && openTerminal(out.writeFd);
  const earlier = stamper && allPids();
  const terminal = await opening;
  const readers = await Promise.all([
    openReader(out.readFd, false, options, terminal?.pid),
    openReader(err.readFd, true, options),
  ]);
  const closeOutput = async (): Promise<void> => {
    if (terminal && !(await terminal.close())) options.onLoss?.();
    for (const reader of readers) await reader.close(false);
  };
  const startMs = now();
  const stdio = [
    hasInput ? ('pipe' as const) : ('ignore' as const),
    terminal?.fd ?? out.writeFd,
    err.writeFd,
  ];
  let child: ChildProcess;
  try {
    child = spawn(program, args, {
      cwd,
      // A program that sees a terminal may start a pager, which would wait for a key.
      env: { ...env, ...(terminal && { PAGER: 'cat', GIT_PAGER: 'cat' }), [TOKEN_VARIABLE]: token },
      detached: true,
      stdio: strict === undefined ? stdio : withChannel(stdio),
    });
    if (child.pid === undefined) await once(child, 'spawn');
  } catch (error) {
    await closeOutput();
    throw error;
  } finally {
    if (terminal) closeSync(terminal.fd);
    for (const { writeFd } of [out, err]) closeSync(writeFd);
  }

  const { pid, startTicks } = markOf(child.pid ?? NaN);
  // `script` writes to the first pipe, and must outlive the family.
  const lineage = { pid, startTicks, token, pipes: terminal ? targets.slice(1) : targets };
  const family = new Family(
    lineage,
    earlier?.filter((other) => other !== pid),
  );
  const watch = watchStrict(child, strict ?? '', exitOf(child));
  return {
    lineage,
    family,
    startMs,
    input: child.stdin?.on('error', () => {}) ?? null,
    exited: watch.ended.then((status) => ({ signal: '', ...status })),
    setPaused: (isPaused) => readers.forEach((reader) => reader.setPaused?.(isPaused)),
    async stop(graceMs) {
      await watch.close();
      const sweep = await family.stop(graceMs);
      await closeOutput();
      return sweep;
    },
    release() {
      void watch.close();
      for (const reader of readers) void reader.close(true);
    },
  };
}
