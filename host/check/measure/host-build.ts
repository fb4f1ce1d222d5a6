// `hostBuild`: a command on this machine, such as a cross-compile, that makes what is deployed.
import { existsSync, realpathSync } from 'node:fs';
import type { Check } from '../../../shared/check/check.ts';
import { deployPaths } from '../../../shared/check/deployed.ts';
import { formatDuration } from '../../../shared/duration.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { isInside } from '../../../shared/paths.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import { withLiveOutput } from '../../ledger/live-output.ts';
import type { Authority } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import type { ShellOptions, ShellResult } from '../../workspace/shell/run.ts';
import { boardVariables } from './board-variables.ts';
import { BUILD_TIMEOUT_MS } from './job.ts';

export type HostShell = (
  command: string,
  options: Pick<ShellOptions, 'cwd' | 'env' | 'signal' | 'timeoutMs' | 'role' | 'onOutput'> &
    Pick<HostBuildOptions, 'copy'>,
) => Promise<ShellResult>;

const OUTPUT_HEAD = 1500;
const OUTPUT_TAIL = 4000;

/** Like a build that fails on the board, it makes the check FAIL. */
export class HostBuildFailure extends MossError {
  readonly output: string;

  constructor(reason: string, printed = '') {
    super(Exit.failed, maskSecrets(reason));
    // A compiler's first error is at the start, and what gave up is at the end.
    const text = harmless(maskSecrets(printed)).trimEnd();
    const isLong = text.length > OUTPUT_HEAD + OUTPUT_TAIL;
    this.output = isLong ? `${text.slice(0, OUTPUT_HEAD)}\n[…]\n${text.slice(-OUTPUT_TAIL)}` : text;
  }
}

const shells = new WeakMap<Run, HostShell>();

/** Says how every later build of a run is confined, whichever part of moss starts it. */
export function confineHostBuilds(run: Run, shell: HostShell): void {
  shells.set(run, shell);
}

export interface HostBuildOptions {
  devices: string[];
  definedBy: Authority;
  signal: AbortSignal;
  hostShell?: HostShell | undefined;
  /** The folder of a baseline's copy, which stands for the workspace. It gets its other files after the build. */
  copy?: string | undefined;
}

/** Only a check that the user ran builds with the user's own rights. Elsewhere a model may have written what runs. */
async function shellFor(run: Run, { definedBy, hostShell }: HostBuildOptions): Promise<HostShell> {
  const confined = hostShell ?? shells.get(run);
  if (confined) return confined;
  if (run.record.kind === 'check' && definedBy === 'user' && run.record.authority !== 'model')
    return (await import('../../workspace/shell/run.ts')).runShell;
  throw new MossError(Exit.unproven, "A model's hostBuild runs only under the permissions of that model.", {
    next: 'Measure anew, or run the check yourself with moss check.',
  });
}

/** Does nothing for a check without one. Throws a HostBuildFailure. */
export async function buildOnHost(run: Run, check: Check, options: HostBuildOptions): Promise<void> {
  const { hostBuild, dir, buildTimeoutMs: timeoutMs = BUILD_TIMEOUT_MS } = check;
  if (hostBuild === undefined) return;
  const { signal, devices, definedBy, copy } = options;
  const shell = await shellFor(run, options);
  run.announce({ type: 'progress', text: `Building on this machine: ${hostBuild}` });
  const env = boardVariables(devices);
  const {
    exitCode,
    failedLine = '',
    output,
  } = await withLiveOutput(run, (onOutput) =>
    shell(hostBuild, { cwd: dir, env, signal, timeoutMs, role: 'task', copy, onOutput }),
  );
  signal.throwIfAborted();
  if (exitCode === null)
    throw new HostBuildFailure(
      `hostBuild had not ended after ${formatDuration(timeoutMs)} (buildTimeout:).`,
      output,
    );
  if (exitCode !== 0)
    throw new HostBuildFailure(`hostBuild failed with status ${exitCode}. ${failedLine}`.trim(), output);
  for (const path of deployPaths(check)) {
    if (copy && !existsSync(path)) continue;
    if (!existsSync(path))
      throw new HostBuildFailure(`hostBuild ended well, but there is nothing to deploy at ${path}.`, output);
    // Reading the path was allowed before the build, which may have put a link there since.
    if (definedBy === 'model' && !isInside(realpathSync(path), copy ?? run.workspace))
      throw new HostBuildFailure(
        `After hostBuild, ${path} lies outside the workspace, so it was not deployed.`,
      );
  }
}
