// The resident agent, from listening to leaving.
import { once } from 'node:events';
import { closeSync, openSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseDuration } from '../shared/duration.ts';
import { accessRoutes } from './access/service.ts';
import { agentRoutes } from './agent-service.ts';
import { AGENT_TOLD_TO_EXIT } from './jobs/end.ts';
import { jobRoutes } from './jobs/service.ts';
import { JobTable } from './jobs/table.ts';
import { writeServeScript, type Home } from './launch.ts';
import { createListener } from './listener.ts';
import { openLog } from './log.ts';
import { probeRoutes } from './probes/service.ts';
import { releaseRoutes } from './releases/service.ts';
import { Visits } from './releases/visits.ts';
import { enrol, removeOldVersions } from './residents.ts';
import type { Context, Route } from './routes.ts';
import { reviveServices } from './services/control.ts';
import { serviceRoutes } from './services/service.ts';
import { sharingRoutes } from './sharing/service.ts';

const IDLE_MS = parseDuration(process.env.MOSS_AGENT_IDLE ?? '') ?? 10 * 60_000;
const IDLE_CHECK_MS = Math.max(100, Math.min(IDLE_MS / 4, 10_000));
/** Time for the last replies to leave, if a host keeps its connection open. */
const FAREWELL_MS = 1000;

/** Counts what keeps the agent awake: connections, jobs, and work that must outlive its call. */
class Activity {
  #count = 0;
  #lastMs = performance.now();

  readonly stayAwake = (): (() => void) => {
    this.#count++;
    return () => {
      this.#count--;
      this.#lastMs = performance.now();
    };
  };

  idleMs(): number {
    return this.#count > 0 ? 0 : performance.now() - this.#lastMs;
  }
}

function identityOf(path: string): string | undefined {
  const found = statSync(path, { throwIfNoEntry: false, bigint: true });
  return found && `${found.ino} ${found.mtimeNs}`;
}

function removeSocket({ socket, folder }: Home): void {
  rmSync(socket, { force: true });
  try {
    if (!socket.startsWith(`${folder}/`)) rmdirSync(dirname(socket));
  } catch {
    // A new agent is already using the folder.
  }
}

/** A detached agent leaves when it is idle. One in the foreground is a service's, and stays. */
export async function serve(home: Home, isDetached: boolean): Promise<void> {
  const { folder, hash, socket } = home;
  const log = openLog(folder, hash);
  const activity = new Activity();

  async function exit(reason: string): Promise<void> {
    log.info({ reason }, 'exiting');
    // From here a host that dials starts a new agent, which can read what this one still writes.
    if (isReachable()) removeSocket(home);
    await jobs.close(AGENT_TOLD_TO_EXIT);
    setInterval(() => activity.idleMs() > 0 && process.exit(0), 10);
    setTimeout(() => process.exit(0), FAREWELL_MS);
  }

  const host = { folder, hash, log, exit, stayAwake: activity.stayAwake };
  const jobs = new JobTable(host);
  const context = { ...host, jobs };
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => void exit(signal));
  process.on('SIGHUP', () => {});
  process.on('SIGUSR2', () => jobs.obeyStopRequests());
  process.on('uncaughtExceptionMonitor', (error) => log.fatal({ err: error }, 'crashed'));

  enrol(folder, hash);
  rmSync(socket, { force: true });
  await once(createListener(allRoutes(context), context).listen(socket), 'listening');
  const ownSocket = identityOf(socket);
  const isReachable = (): boolean => identityOf(socket) === ownSocket;
  log.info({ socket, node: process.versions.node }, 'listening');
  if (isDetached) {
    // `start` waits for this. The lowest free descriptor is taken next, so nothing else becomes stderr.
    closeSync(2);
    openSync('/dev/null', 'w');
  }

  setInterval(() => {
    if (activity.idleMs() === 0) return;
    if (!isReachable()) void exit('its socket is gone');
    else if (isDetached && activity.idleMs() >= IDLE_MS) void exit('idle');
  }, IDLE_CHECK_MS);
  try {
    removeOldVersions(folder);
    writeServeScript(folder);
  } catch (error) {
    log.warn({ err: error }, 'could not tidy the agent folder');
  }
  await Promise.all([jobs.tidy(), reviveServices(folder)]).finally(activity.stayAwake());
}

function allRoutes(context: Context): Route[] {
  const visits = new Visits(context);
  const routes = [
    ...releaseRoutes(context, visits),
    ...serviceRoutes(context, visits),
    ...probeRoutes(context),
    ...jobRoutes(context),
    ...accessRoutes(),
    ...sharingRoutes(context),
  ];
  return [...agentRoutes(context, routes), ...routes];
}
