// `device deploy` and `device rollback`. The board does the switch, the health check and the way back.
import { refuse } from '../../../shared/error.ts';
import type { UploadEvent__Output } from '../../../shared/generated/moss/board/v1/UploadEvent.ts';
import { Releases } from '../../../shared/release-wire.ts';
import { formatBytes } from '../../../shared/size.ts';
import { plural } from '../../../shared/text.ts';
import type { Board, Method } from '../link/board.ts';
import { thisPerson, thisVisitor } from '../jobs/person.ts';
import { LinkError } from '../link/transport.ts';
import { checkedName, findApp, nameFor, placeId } from './app-name.ts';
import { EMPTY_BUILD, type Build } from './build.ts';
import { converse, type Sent, type UploadOptions } from './upload.ts';

export const HEALTH_TIMEOUT_MS = 10_000;
export const KEPT_RELEASES = 5;

export interface DeployOptions extends UploadOptions {
  workspace: string;
  /** Default: the folder's name, with a suffix for where it is. */
  name?: string;
  /** Shell commands, run on the board in the new release. */
  start?: string;
  health?: string;
  healthTimeoutMs?: number;
  keep?: number;
}

export interface ReleaseResult extends Sent {
  /** If not, the release was taken back. */
  ok: boolean;
  device: string;
  name: string;
  /** The board folder that always shows the current release. */
  path: string;
  /** The release that was to become current, and its digest. */
  release: number;
  digest: string;
  /** What is current now. `null` if a first deploy failed. */
  current: { release: number; digest: string } | null;
  failure: string | null;
  /** The last output of the command that failed. */
  output: string;
  /** The job of the app's start command, if it is still running. */
  jobId: string | null;
  warnings: string[];
}

/** Follows a deploy or a rollback to its end. */
async function change<Request extends { app: string }>(
  board: Board,
  method: Method<Request & { holder: string }, UploadEvent__Output>,
  request: Request,
  build: Build,
  options: UploadOptions,
): Promise<ReleaseResult> {
  const name = request.app;
  const holder = `${thisPerson().name} (deploy ${name})`;
  const notes: string[] = [];
  const listening = { ...options, onNote: (text: string) => void notes.push(text) };
  const { outcome, ...sent } = await converse(
    board,
    method,
    { ...request, holder, by: thisVisitor() },
    build,
    listening,
  ).catch((error: unknown) => {
    for (const text of notes) options.onProgress?.({ type: 'step', text });
    throw error;
  });
  if (!outcome.released?.tried) throw new Error(`${board.id} did not say how the release went.`);
  const { path, tried, current, failure, output, jobId, warnings } = outcome.released;
  return {
    ok: failure === '',
    device: board.id,
    name,
    path,
    release: tried.number,
    digest: tried.digest,
    current: current && { release: current.number, digest: current.digest },
    failure: failure || null,
    output,
    jobId: jobId || null,
    warnings: [...notes, ...warnings],
    ...sent,
  };
}

function withState(error: unknown): never {
  if (!(error instanceof LinkError)) throw error;
  throw new LinkError(
    `${error.message} The board keeps the old release, unless the new one arrived whole and proves healthy.`,
    {
      next: 'Run the same command again when the board is back. What has arrived does not travel twice.',
      cause: error,
    },
  );
}

/** Throws for what can be known to be wrong before a board is reached. */
export function checkOptions(options: Pick<DeployOptions, 'name' | 'start' | 'health'>): void {
  if (options.name !== undefined) checkedName(options.name);
  // An unset shell variable must not turn a health check into none.
  const blank = (['start', 'health'] as const).find((name) => options[name]?.trim() === '');
  if (blank) refuse(`The ${blank} command is empty.`);
}

export function checkBuild(build: Build): void {
  if (build.entries.length === 0) {
    const why = build.leftOut.length > 0 ? 'Everything in it was left out.' : 'It is empty.';
    refuse(`There is nothing to deploy in ${build.source}. ${why}`);
  }
}

/** A release that fails its start or health command is a result, not an error. */
export async function deployRelease(
  board: Board,
  build: Build,
  options: DeployOptions,
): Promise<ReleaseResult> {
  checkOptions(options);
  checkBuild(build);
  const { name, start, health, healthTimeoutMs = HEALTH_TIMEOUT_MS, keep = KEPT_RELEASES } = options;
  const app = name === undefined ? nameFor(build.source) : checkedName(name);
  const workspace = name === undefined ? placeId(options.workspace) : '';
  const target = {
    app,
    workspace,
    start,
    health,
    healthTimeoutMs,
    keep,
    baseEnv: board.transport.environment?.(),
  };
  return change(board, Releases.Deploy, target, build, options).catch(withState);
}

export async function rollBack(
  board: Board,
  name: string,
  options: UploadOptions & { workspace: string },
): Promise<ReleaseResult> {
  const app = await findApp(board, name, options.workspace, options);
  const request = { app, baseEnv: board.transport.environment?.() };
  return change(board, Releases.Rollback, request, EMPTY_BUILD, options);
}

function wayBack({ release, current }: ReleaseResult): string {
  if (!current) return 'Rolled back: it had no release before, and has none now.';
  if (current.release === release)
    return 'Rolled back to the copy of the same release that was there before.';
  return `Rolled back to release ${current.release} (${current.digest.slice(0, 12)}).`;
}

/** For a person or a model. It holds the board's own output, so make it harmless before a terminal. */
export function describeRelease(result: ReleaseResult): string {
  const { name, device, release, digest, sentFiles, sentBytes, jobId } = result;
  const sent = sentFiles > 0 ? `; sent ${plural(sentFiles, 'file')}, ${formatBytes(sentBytes)}` : '';
  const lines = result.ok
    ? [
        `${name} on ${device} is at release ${release} (${digest.slice(0, 12)})${sent}.`,
        `Path: ${result.path}`,
      ]
    : [
        `Release ${release} of ${name} failed on ${device}: ${result.failure}`,
        ...result.output.split('\n').flatMap((line) => (line.trim() === '' ? [] : [`  ${line}`])),
        wayBack(result),
      ];
  const job = jobId === null ? [] : [`Running: moss device logs ${device} ${jobId}`];
  return [...lines, ...job, ...result.warnings].join('\n');
}
