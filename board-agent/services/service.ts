// The Services service of proto/services.proto.
import { existsSync } from 'node:fs';
import { Exit, hasCode, MossError, refuse } from '../../shared/error.ts';
import type { Shipment } from '../../shared/generated/moss/board/v1/Shipment.ts';
import { Services } from '../../shared/service-wire.ts';
import type { JobTable } from '../jobs/table.ts';
import { takeLock } from '../lock.ts';
import { readApp, writeApp } from '../releases/app.ts';
import { appHome } from '../releases/home.ts';
import { restart, reviveCommand } from '../releases/release.ts';
import { Runner } from '../releases/trial.ts';
import type { Visits } from '../releases/visits.ts';
import { streaming, unary, type Context, type Route } from '../routes.ts';
import { awaitService, stopService } from './control.ts';
import { readLog } from './log.ts';
import { appHomes, servicePath } from './place.ts';
import { outwaitProbation } from './probation.ts';
import { confirm, findShipment, isFinal, isUnderWay, readShipments, takeBack } from './shipments.ts';
import { requireNoShipment, stage } from './stage.ts';
import { statusOf } from './status.ts';

/** Of the last shipment, once it is final, it tells only when the board has done all that follows from that. */
async function describe(home: string, id: string, jobs: JobTable, signal: AbortSignal): Promise<Shipment> {
  const record = findShipment(home, id);
  const warnings: string[] = [];
  if (record && isFinal(record) && !readShipments(home).some(isUnderWay)) {
    await outwaitProbation(home, signal);
    if (readApp(home).started?.isDisplaced) {
      const unlock = await takeLock(`deploy ${home}`, { signal });
      await reviveCommand({ home, runner: new Runner(jobs, home, {}) }).finally(unlock);
    }
    const failure = record.stage === 'TAKEN_BACK' && (await awaitService(home));
    if (failure) warnings.push(`The release before is not well either: ${failure}`);
  }
  const service = await statusOf(home, jobs);
  if (record?.stage === 'CONFIRMED' && service?.bootAdvice) warnings.push(service.bootAdvice);
  return {
    stage: record?.stage ?? 'UNKNOWN',
    tried: record?.release,
    reason: record?.reason,
    service,
    warnings,
  };
}

async function halt(home: string, app: string, signal: AbortSignal): Promise<void> {
  const unlock = await takeLock(`deploy ${home}`, { signal });
  try {
    requireNoShipment(home);
    const state = readApp(home);
    if (!state.service) refuse(`${app} is no shipped service.`, 'See what runs there: moss device apps');
    const halted = { ...state, service: { ...state.service, isHalted: true } };
    // It may be this very service that fills the disk, so it is stopped in any case.
    await writeApp(home, halted)
      .finally(() => stopService(home))
      .catch((error: unknown) => {
        if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
        throw new MossError(
          Exit.device,
          `${app} was stopped, but the board's disk is too full to record that. It starts again with the agent, or at boot.`,
          { next: 'Log in with ssh and free some space. Then stop it again, or restart it.' },
        );
      });
  } finally {
    unlock();
  }
}

export function serviceRoutes({ folder, jobs }: Context, visits: Visits): Route[] {
  return [
    streaming(Services.Stage, (target, signal) =>
      visits.inReservedTurn(target.app, signal, async (visit) => ({
        synced: { path: await stage(visit, target) },
      })),
    ),
    unary(Services.Inquire, ({ app, id }, signal) => describe(appHome(folder, app), id, jobs, signal)),
    unary(Services.Confirm, async ({ app, id }, signal) => {
      await confirm(appHome(folder, app), id);
      return describe(appHome(folder, app), id, jobs, signal);
    }),
    unary(Services.Revert, async ({ app, id }, signal) => {
      const record = await takeBack(appHome(folder, app), id, 'The host took it back.');
      if (record?.job && jobs.store.has(record.job.id)) await jobs.stop(record.job.id);
      return describe(appHome(folder, app), id, jobs, signal);
    }),
    unary(Services.List, async () => {
      const statuses = await Promise.all(appHomes(folder).map((home) => statusOf(home, jobs)));
      return { services: statuses.filter((status) => status !== undefined) };
    }),
    streaming(Services.Restart, (request, signal) => visits.inTurn(request, signal, restart)),
    unary(Services.Halt, async ({ app }, signal) => {
      await halt(appHome(folder, app), app, signal);
      return (await statusOf(appHome(folder, app), jobs)) ?? {};
    }),
    streaming(Services.ReadLog, async function* ({ app, tail, follow }, signal) {
      const home = appHome(folder, app);
      if (!existsSync(servicePath(home)))
        refuse(`${app} has never been shipped, so it has no log of its own.`);
      for await (const data of readLog(home, { tail, follow, signal })) yield { data };
    }),
  ];
}
