// What the shell tools of one conversation share: how a command is declared, confined, run and reported.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { formatDuration } from '../../../shared/duration.ts';
import { harmless } from '../../../shared/text.ts';
import { configDir } from '../../config/folder.ts';
import type { ToolContext, ToolResult } from '../../conversation/tool.ts';
import type { Effect } from '../../policy/effect.ts';
import { posixPath } from '../../policy/windows-paths.ts';
import { gatherScripts, readHostScript } from './scripts.ts';
import { resolvePath } from '../files/path.ts';
import { sandboxed } from './sandbox.ts';
import { runShell, type ShellOptions, type ShellResult } from '../../workspace/shell/run.ts';

export const timeoutSeconds = z.number().positive().max(3600).optional();

/** Nobody is there to page, type or edit. */
const UNATTENDED = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
};

export async function execEffect(command: string, { workspace }: ToolContext): Promise<Effect> {
  const place = { cwd: posixPath(workspace), home: posixPath(homedir()) };
  return { kind: 'exec', command, scripts: await gatherScripts(command, place, readHostScript) };
}

export function describeEnd({
  exitCode,
  timedOut,
  durationMs,
}: Pick<ShellResult, 'exitCode' | 'timedOut' | 'durationMs'>): string {
  const time = formatDuration(durationMs);
  if (exitCode !== null) return `exit ${exitCode} in ${time}`;
  return timedOut ? `timed out after ${time}, and was stopped` : `stopped after ${time}`;
}

/** Output for the model, then notes in brackets. */
export function withNotes(output: string, ...notes: string[]): string {
  // A lone carriage return stays, so that a screen can tell a progress bar's frames from lines.
  const text = output
    .split(/\r(?!\n)/)
    .map(harmless)
    .join('\r');
  return [text.trimEnd(), ...notes.map((note) => `[${note}]`)].filter(Boolean).join('\n');
}

function adviceOn(
  { failedLine, timedOut, leftProcesses, output }: ShellResult,
  { confinement }: ToolContext,
): string[] {
  const isWalled =
    confinement !== 'none' && /Read-only file system|EROFS|Operation not permitted/.test(output);
  return [
    failedLine !== undefined && failedLine,
    timedOut && 'Raise timeout, or use job_start',
    leftProcesses && 'Processes that it left running were stopped. Use job_start for those',
    isWalled &&
      `The sandbox lets this run write only in ${confinement === 'read-only' ? '' : 'the workspace and '}$TMPDIR`,
  ].filter((advice) => advice !== false);
}

type Place = Pick<ToolContext, 'workspace' | 'confinement'>;

export class ShellSession {
  #scratch: string | undefined;
  readonly #running = new Map<Promise<ShellResult>, AbortController>();

  /** Ends with the signal, the time-out, or the session. */
  async start(
    command: string,
    context: Place,
    options: Pick<ShellOptions, 'signal' | 'timeoutMs' | 'onOutput' | 'env' | 'role'> & { cwd?: string },
  ): Promise<ShellResult> {
    const { wrapper, env } = this.#confine(context);
    const closing = new AbortController();
    const signal = AbortSignal.any([closing.signal, ...(options.signal ? [options.signal] : [])]);
    const result = runShell(command, {
      ...options,
      signal,
      cwd: options.cwd ?? context.workspace,
      env: { ...UNATTENDED, ...env, ...options.env },
      wrapper,
    });
    this.#running.set(result, closing);
    return result.finally(() => this.#running.delete(result));
  }

  async run(command: string, context: ToolContext, seconds: number): Promise<ToolResult> {
    const result = await this.start(command, context, {
      signal: context.signal,
      timeoutMs: seconds * 1000,
      onOutput: context.onOutput,
      role: context.decides ? 'task' : undefined,
    });
    const { exitCode, output } = result;
    const summary = describeEnd(result);
    return {
      text: withNotes(output, exitCode === null ? summary : `exit ${exitCode}`, ...adviceOn(result, context)),
      isError: exitCode !== 0,
      summary,
      ran: { command, exitCode },
    };
  }

  async close(): Promise<void> {
    for (const closing of this.#running.values()) closing.abort();
    await Promise.allSettled(this.#running.keys());
    if (this.#scratch !== undefined) rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 3 });
    this.#scratch = undefined;
  }

  #confine({ confinement, workspace }: Place): Pick<ShellOptions, 'wrapper' | 'env'> {
    if (confinement === 'none') return {};
    this.#scratch ??= realpathSync(mkdtempSync(join(tmpdir(), 'moss-scratch-')));
    return sandboxed({
      confinement,
      workspace,
      scratch: this.#scratch,
      hidden: [resolvePath(workspace, configDir())],
    });
  }
}
