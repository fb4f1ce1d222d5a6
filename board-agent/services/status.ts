// How an app is doing, from files and /proc alone, so that a supervisor that hangs cannot hang a listing.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf } from '../../shared/error.ts';
import type { ServiceStatus } from '../../shared/generated/moss/board/v1/ServiceStatus.ts';
import { ageOf } from '../jobs/store.ts';
import type { JobTable } from '../jobs/table.ts';
import { BOOT_ID, isRunning, uptimeMs } from '../proc.ts';
import { currentPath, readApp, type AppState, type Started } from '../releases/app.ts';
import { Runner } from '../releases/trial.ts';
import { describeChanges } from './as-built.ts';
import { readArrangement } from './boot.ts';
import { dataPath, servicePath } from './place.ts';
import { readReport } from './report.ts';
import { isUnderWay, readShipments } from './shipments.ts';

/** A service that hangs has not ended, and only its silence shows it. The board's date may have been set meanwhile. */
function silenceOf(home: string, runningMs: number): number {
  const { mtimeMs = 0 } =
    statSync(servicePath(home, 'log'), { throwIfNoEntry: false }) ??
    statSync(servicePath(home, 'log.1'), { throwIfNoEntry: false }) ??
    {};
  return Math.max(0, Math.min(runningMs, Date.now() - mtimeMs));
}

function ofService(home: string, { service }: AppState): ServiceStatus | undefined {
  const report = readReport(home);
  const isLive = report !== undefined && isRunning(report.supervisor);
  const tried = readShipments(home).find(
    (record) => isLive && isUnderWay(record) && record.release.shipped.tree === report.tree,
  )?.release;
  const release = tried ?? service?.release;
  if (!release) return undefined;
  const { by = 'moss', advice = '' } = readArrangement(home) ?? {};
  const status: ServiceStatus = {
    release,
    run: release.shipped.run,
    isOnProbation: tried !== undefined,
    restarts: report?.restarts[release.shipped.tree] ?? 0,
    supervisor: isLive ? report.by : by,
    startsAtBoot: advice === '',
    bootAdvice: advice,
    state: 'STOPPED',
  };
  const isOfThisBoot = report?.supervisor.bootId === BOOT_ID;
  const sinceMs = isOfThisBoot ? uptimeMs() - report.sinceUptimeMs : undefined;
  if (service?.isHalted && !tried && !isLive)
    return { ...status, sinceMs, detail: 'It was stopped on request.' };
  if (!isOfThisBoot) return { ...status, detail: 'It has not been started since the board booted.' };
  const hasLeft = report.state === 'STOPPED' || report.state === 'FAILED';
  if (!isLive && !hasLeft) return { ...status, detail: 'Its supervisor was killed.' };
  // A trial has just been taken back, and this release is next.
  if (report.state !== 'FAILED' && report.tree !== release.shipped.tree)
    return { ...status, detail: 'It is about to start.' };
  const silentMs = report.state === 'RUNNING' ? silenceOf(home, sinceMs ?? 0) : undefined;
  return { ...status, state: report.state, sinceMs, silentMs, detail: report.detail };
}

async function ofStartCommand(home: string, started: Started | null, jobs: JobTable): Promise<ServiceStatus> {
  if (!started) return { state: 'STOPPED', detail: 'It has no start command.' };
  const header = jobs.store.has(started.jobId) ? jobs.store.header(started.jobId) : undefined;
  const [end, ageMs] = header ? [await jobs.endOf(header), ageOf(header)] : [];
  if (await new Runner(jobs, home, {}).isAlive(started))
    return { state: 'RUNNING', sinceMs: ageMs, jobId: header && !end ? header.id : '' };
  const hasFailed = end?.kind === 'START_FAILED' || (end?.kind === 'EXITED' && end.exitCode !== 0);
  const sinceMs = end && ageMs !== undefined ? ageMs - end.timeMs : undefined;
  return { state: hasFailed ? 'FAILED' : 'STOPPED', sinceMs, detail: end?.reason };
}

/** Nothing for an app that has no release. One with an unreadable record is listed, with the error. */
export async function statusOf(home: string, jobs: JobTable): Promise<ServiceStatus | undefined> {
  const app = { name: basename(home), path: currentPath(home), dataPath: dataPath(home) };
  try {
    const state = readApp(home);
    const [service, release, { workspace }] = [ofService(home, state), state.releases.at(-1), state];
    if (service) {
      const kept = service.isOnProbation ? undefined : state.service?.release;
      const changes = kept ? await describeChanges(home, kept).catch(messageOf) : '';
      return { ...app, workspace, ...service, changes };
    }
    return release && { ...app, workspace, release, ...(await ofStartCommand(home, state.started, jobs)) };
  } catch (error) {
    return { ...app, state: 'FAILED', detail: messageOf(error) };
  }
}
