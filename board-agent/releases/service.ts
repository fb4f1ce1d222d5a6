import { dirname, join } from 'node:path';
import { CONTENT_CHANNEL, Releases } from '../../shared/release-wire.ts';
import { takeLock } from '../lock.ts';
import { namesIn } from '../proc.ts';
import { raw, receiving, streaming, unary, type Context, type Route } from '../routes.ts';
import { forgetDefinitions } from '../services/trees.ts';
import { readApp } from './app.ts';
import { makeWayFor } from './folder-pruning.ts';
import { treeIn } from './folder-record.ts';
import { syncFolder } from './folder.ts';
import { homeOf } from './home.ts';
import { deploy, recover, reviveCommand, rollBack } from './release.ts';
import { Runner } from './trial.ts';
import { describeBasis, takeContent, takeManifest, takeRawContent } from './upload.ts';
import { explainFullDisk, type Visits } from './visits.ts';

function appNames({ folder }: Context): string[] {
  return namesIn(join(folder, 'apps')).toSorted();
}

async function recoverApps(context: Context): Promise<void> {
  for (const name of appNames(context)) {
    const home = join(context.folder, 'apps', name);
    const release = await takeLock(`deploy ${home}`);
    const visit = { home, runner: new Runner(context.jobs, home, {}) };
    await recover(visit)
      .then(() => reviveCommand(visit))
      .then(() => forgetDefinitions(home))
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

export function releaseRoutes(context: Context, visits: Visits): Route[] {
  recoverApps(context).catch((error: unknown) =>
    context.log.warn({ err: error }, 'could not recover the apps'),
  );
  return [
    streaming(Releases.Deploy, (target, signal) =>
      visits.inTurn(target, signal, (visit) => deploy(visit, target)),
    ),
    streaming(Releases.Rollback, (request, signal) => visits.inTurn(request, signal, rollBack)),
    unary(Releases.ListApps, () => ({ apps: listApps(context) })),
    streaming(Releases.SyncFolder, async function* (target, signal) {
      const home = homeOf(context.folder, 'checks', target.key);
      const measuredUntilMs = context.jobs.store.lastMeasuredIn(treeIn(home)) || -1;
      for (const note of await makeWayFor(target.key, dirname(home), signal, (tree) =>
        context.jobs.store.lastMeasuredIn(tree),
      ).catch(explainFullDisk))
        yield { note };
      yield* visits.holding(home, signal, async (caller) => ({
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
