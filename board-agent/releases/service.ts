import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { Exit, hasCode, MossError, refuse } from '../../shared/error.ts';
import type { ReleaseOutcome } from '../../shared/generated/moss/board/v1/ReleaseOutcome.ts';
import type { UploadEvent } from '../../shared/generated/moss/board/v1/UploadEvent.ts';
import { CONTENT_CHANNEL, NAME_PATTERN, Releases } from '../../shared/release-wire.ts';
import type { Visitor } from '../../shared/sharing.ts';
import { takeLock } from '../lock.ts';
import { namesIn } from '../proc.ts';
import { raw, receiving, streaming, unary, type Context, type Route } from '../routes.ts';
import { readApp } from './app.ts';
import { makeWayFor } from './folder-pruning.ts';
import { treeIn } from './folder-record.ts';
import { syncFolder } from './folder.ts';
import { deploy, recover, rollBack, type Visit } from './release.ts';
import { Runner } from './trial.ts';
import { DeployTurn } from './turn.ts';
import { describeBasis, takeContent, takeManifest, takeRawContent, type Caller } from './upload.ts';

function homeOf({ folder }: Context, kind: 'checks' | 'apps', name: string): string {
  if (NAME_PATTERN.test(name)) return join(folder, kind, name);
  refuse(`"${name}" cannot be the name of a folder on the board.`);
}

function explainFullDisk(error: unknown): never {
  if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
  throw new MossError(Exit.device, "The board's disk is full, so the build was not deployed.", {
    next: 'Free some space there, or add the device again with --agent-dir on a larger disk.',
  });
}

function appNames({ folder }: Context): string[] {
  return namesIn(join(folder, 'apps')).toSorted();
}

async function recoverApps(context: Context): Promise<void> {
  for (const name of appNames(context)) {
    const home = join(context.folder, 'apps', name);
    const release = await takeLock(`deploy ${home}`);
    await recover({ home, runner: new Runner(context.jobs, name, {}) })
      .catch((error: unknown) => context.log.warn({ err: error, app: name }, 'could not recover an app'))
      .finally(release);
  }
}

/** An app with an unreadable record is still listed, so that the user can name it and get the error. */
function listApps(context: Context): { name: string; workspace?: string }[] {
  return appNames(context).flatMap((name) => {
    try {
      const { releases, workspace } = readApp(join(context.folder, 'apps', name));
      return releases.length > 0 ? [{ name, workspace }] : [];
    } catch {
      return [{ name }];
    }
  });
}

/** Does the work under its folder's lock, and to its own end whether or not the host stays to listen. */
async function* holding(
  context: Context,
  home: string,
  signal: AbortSignal,
  work: (caller: Caller) => Promise<UploadEvent>,
  takeTurn: (tell: Caller['tell']) => Promise<() => void> = async () => () => {},
): AsyncGenerator<UploadEvent> {
  const events = new PassThrough({ objectMode: true });
  const tell = (event: UploadEvent): void => void events.write(event);
  const onWaiting = (): void => tell({ step: 'Waiting for another deploy to the same folder' });
  const locked = (): Promise<UploadEvent> =>
    takeLock(`deploy ${home}`, { signal, onWaiting }).then((release) =>
      work({ signal, tell }).finally(release),
    );
  const done = takeTurn(tell)
    .then((endTurn) => locked().finally(endTurn))
    .finally(context.stayAwake())
    .finally(() => events.end());
  done.catch(() => {});
  yield* events.iterator({ destroyOnReturn: false });
  yield await done.catch(explainFullDisk);
}

export function releaseRoutes(context: Context): Route[] {
  const turn = new DeployTurn(context.jobs.reservations);
  async function* visitApp(
    {
      app,
      holder,
      by,
      baseEnv,
    }: { app: string; holder: string; by: Visitor | null; baseEnv: Record<string, string> },
    signal: AbortSignal,
    work: (visit: Visit) => Promise<ReleaseOutcome>,
  ): AsyncGenerator<UploadEvent> {
    const [home, runner] = [homeOf(context, 'apps', app), new Runner(context.jobs, app, baseEnv)];
    const takeTurn = (tell: Caller['tell']): Promise<() => void> =>
      turn.take({
        holder,
        by,
        signal,
        onNote: (note) => tell({ note }),
        onWaiting: (other) => tell({ step: `Waiting for ${other}` }),
      });
    const release = async (caller: Caller): Promise<UploadEvent> => ({
      released: await work({ ...caller, home, runner }),
    });
    yield* holding(context, home, signal, release, takeTurn);
  }

  recoverApps(context).catch((error: unknown) =>
    context.log.warn({ err: error }, 'could not recover the apps'),
  );
  return [
    streaming(Releases.Deploy, (target, signal) =>
      visitApp(target, signal, (visit) => deploy(visit, target)),
    ),
    streaming(Releases.Rollback, (request, signal) =>
      visitApp(request, signal, (visit) => rollBack(visit, request.app)),
    ),
    unary(Releases.ListApps, () => ({ apps: listApps(context) })),
    streaming(Releases.SyncFolder, async function* (target, signal) {
      const home = homeOf(context, 'checks', target.key);
      const measuredUntilMs = context.jobs.store.lastMeasuredIn(treeIn(home)) || -1;
      for (const note of await makeWayFor(target.key, dirname(home), signal, (tree) =>
        context.jobs.store.lastMeasuredIn(tree),
      ).catch(explainFullDisk))
        yield { note };
      yield* holding(context, home, signal, async (caller) => ({
        synced: await syncFolder(home, { ...target, measuredUntilMs }, caller),
      }));
    }),
    receiving(Releases.SendManifest, async (batches) => {
      await takeManifest(batches);
      return {};
    }),
    unary(Releases.DescribeBasis, describeBasis),
    unary(Releases.SendContent, ({ upload, data }) => {
      takeContent(upload, data);
      return {};
    }),
    raw(CONTENT_CHANNEL, takeRawContent),
  ];
}
