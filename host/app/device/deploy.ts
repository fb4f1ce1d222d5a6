import { type Build, notesOn, scanBuild } from '../../device/deploy/build.ts';
import {
  type DeployOptions,
  type ReleaseResult,
  checkBuild,
  checkOptions,
  deployRelease,
  rollBack,
} from '../../device/deploy/release.ts';
import type { UploadOptions } from '../../device/deploy/upload.ts';
import { redialling } from '../../device/jobs/redial.ts';
import type { Board } from '../../device/link/board.ts';
import { logInDuring } from '../../device/link/open.ts';
import { type DeviceContext, type Target, watchOptions, withBoard } from './board.ts';

export { describeRelease, HEALTH_TIMEOUT_MS, KEPT_RELEASES } from '../../device/deploy/release.ts';

export interface DeployInput extends Omit<DeployOptions, keyof UploadOptions> {
  device: Target;
  /** The folder or file to send. */
  path: string;
  /** Paths to send although they are ignored or private. */
  include?: string[];
}

export function uploadOptions({ signal, onProgress }: DeviceContext): UploadOptions {
  return {
    signal,
    onProgress: (progress) =>
      onProgress?.(
        progress.type === 'step'
          ? { kind: 'notice', text: progress.text }
          : {
              kind: 'transfer',
              what: 'Sending',
              doneBytes: progress.sentBytes,
              totalBytes: progress.totalBytes,
            },
      ),
  };
}

/** Once a switch of releases has begun, the board carries it through by itself, whatever becomes of moss. */
async function switching(
  context: DeviceContext,
  change: (options: UploadOptions) => Promise<ReleaseResult>,
): Promise<ReleaseResult> {
  const { signal, warn } = context;
  const explain = (): void =>
    warn?.('If the switch has begun, the board still finishes it, and goes back unless it proves healthy.');
  signal?.addEventListener('abort', explain);
  return change(uploadOptions(context)).finally(() => signal?.removeEventListener('abort', explain));
}

/** Goes on after a link that drops in mid-upload. Later the board may have switched, so that loss is reported. */
async function resuming(
  board: Board,
  context: DeviceContext,
  { signal, onProgress }: UploadOptions,
  send: (options: UploadOptions) => Promise<ReleaseResult>,
): Promise<ReleaseResult> {
  let leftBytes = 0;
  let leastLeftBytes = Infinity;
  async function attempt(reached: () => void): Promise<ReleaseResult | { error: unknown }> {
    const follow: UploadOptions['onProgress'] = (progress) => {
      if (progress.type === 'sending') {
        leftBytes = progress.totalBytes - progress.sentBytes;
        // Only headway renews the patience, or a board that always breaks off would be dialled for ever.
        if (leftBytes < leastLeftBytes) reached();
        leastLeftBytes = Math.min(leastLeftBytes, leftBytes);
      }
      onProgress?.(progress);
    };
    return send({ signal, onProgress: follow }).catch((error: unknown) => {
      if (leftBytes > 0) throw error;
      return { error };
    });
  }
  const result = await redialling(attempt, watchOptions(board, context, 'What has arrived is kept'));
  if ('error' in result) throw result.error;
  return result;
}

export async function scanRelease(
  { path, include, ...release }: Omit<DeployInput, 'device'>,
  context: DeviceContext,
): Promise<Build> {
  checkOptions(release);
  const build = await scanBuild(path, { signal: context.signal, workspace: release.workspace, include });
  for (const text of notesOn(build)) context.onProgress?.({ kind: 'notice', text });
  checkBuild(build);
  return build;
}

/** Makes a folder or file the current release of an app. A release that fails is a result, not an error. */
export async function deploy(
  { device, path, include, ...release }: DeployInput,
  context: DeviceContext,
  scan = scanRelease({ path, include, ...release }, context),
): Promise<ReleaseResult & Pick<Build, 'leftOut'>> {
  const [build, board] =
    typeof device === 'string' ? await logInDuring(scan, device, context) : [await scan, device];
  try {
    const result = await switching(context, (options) =>
      resuming(board, context, options, (upload) => deployRelease(board, build, { ...release, ...upload })),
    );
    return { ...result, leftOut: build.leftOut };
  } finally {
    if (board !== device) await board.close();
  }
}

/** Returns an app to its release before. `name` is the app's, or that of the folder that the workspace deployed. */
export function rollback(
  { device, name, workspace }: { device: Target; name: string; workspace: string },
  context: DeviceContext,
): Promise<ReleaseResult> {
  return withBoard(device, context, (board) =>
    switching(context, (options) => rollBack(board, name, { ...options, workspace })),
  );
}
