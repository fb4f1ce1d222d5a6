// A probe hears a topic or a port, whoever serves it. So an app that runs the check's own command, shipped or
// deployed, would supply the figures of a build that does nothing at all.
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
  findStandIn: () => Promise<Outcome | undefined>;
}

function commandsOf({ command, measurement }: Spec): string[] {
  const parts = [...(measurement?.processes ?? []), ...(measurement?.probes ?? [])];
  return [command, ...parts.map((part) => part.command)];
}

async function runsOneOf(home: string, commands: string[], jobs: JobTable): Promise<boolean> {
  if (runningRelease(home) !== undefined)
    return commandsOf(readDefinition(home, readReport(home)?.tree ?? '')).some((it) => commands.includes(it));
  const { started } = readApp(home);
  if (!started || !commands.includes(started.command)) return false;
  return new Runner(jobs, home, {}).isAlive(started);
}

/** Why this job can prove nothing, if a running app could stand in for its workload. */
export async function standInFor(spec: Spec, jobs: JobTable): Promise<Outcome | undefined> {
  const { measurement } = spec;
  if (!measurement || measurement.attach) return undefined;
  // A lone workload's figures come down its own pipes.
  if (measurement.probes.length === 0 && measurement.processes.length < 2) return undefined;
  for (const home of appHomes(jobs.store.agentFolder)) {
    if (basename(home) === measurement.shipment?.app) continue;
    // Another app's damaged record is no reason to refuse every check.
    if (await runsOneOf(home, commandsOf(spec), jobs).catch(() => false))
      return { kind: 'START_FAILED', reason: standInReason(basename(home)) };
  }
  return undefined;
}
