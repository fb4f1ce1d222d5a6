// A probe hears a topic or a port, whoever serves it. So an app that runs the check's own command, shipped or
// deployed, would supply the figures of a build that does nothing at all. jobs/control.ts tries for the other apps.
import { basename } from 'node:path';
import { standInReason } from '../../shared/stand-in.ts';
import type { Outcome } from '../jobs/end.ts';
import type { Spec } from '../jobs/shell.ts';
import type { JobTable } from '../jobs/table.ts';
import { readApp } from '../releases/app.ts';
import { Runner } from '../releases/trial.ts';
import { readDefinition } from './definition.ts';
import { appHomes } from './place.ts';
import type { Probation } from './probation.ts';
import { readReport, runningRelease } from './report.ts';

/** What the board's apps have to do with a job. */
export interface AppsSide {
  probation: Probation | undefined;
  /** Why this job can prove nothing, if a running app has one of its commands. */
  findStandIn: () => Promise<Outcome | undefined>;
  findOtherApps: () => Promise<string[]>;
}

function commandsOf({ command, measurement }: Spec): string[] {
  const probes = measurement?.probes.filter(({ judged }) => judged.length > 0) ?? [];
  return [command, ...[...(measurement?.processes ?? []), ...probes].map((part) => part.command)];
}

/** The commands of an app, if it is running. */
async function commandsRunBy(home: string, jobs: JobTable): Promise<string[]> {
  if (runningRelease(home) !== undefined)
    return commandsOf(readDefinition(home, readReport(home)?.tree ?? ''));
  const { started } = readApp(home);
  return started && (await new Runner(jobs, home, {}).isAlive(started)) ? [started.command] : [];
}

/** The running apps beside a measured workload, each with its commands. */
async function appsBeside({ measurement }: Spec, jobs: JobTable): Promise<Map<string, string[]>> {
  const apps = new Map<string, string[]>();
  if (!measurement || measurement.attach) return apps;
  // A lone workload's figures come down its own pipes.
  if (measurement.probes.length === 0 && measurement.processes.length < 2) return apps;
  for (const home of appHomes(jobs.store.agentFolder)) {
    if (basename(home) === measurement.shipment?.app) continue;
    // An app whose record is damaged may be running, though nothing says with which commands.
    const commands = await commandsRunBy(home, jobs).catch(() => undefined);
    if (commands?.length !== 0) apps.set(basename(home), commands ?? []);
  }
  return apps;
}

export function appsSideOf(spec: Spec, jobs: JobTable): Omit<AppsSide, 'probation'> {
  return {
    async findStandIn() {
      const own = commandsOf(spec);
      for (const [app, commands] of await appsBeside(spec, jobs)) {
        if (commands.some((command) => own.includes(command)))
          return { kind: 'START_FAILED', reason: standInReason(app) };
      }
      return undefined;
    },
    findOtherApps: async () => [...(await appsBeside(spec, jobs)).keys()],
  };
}
