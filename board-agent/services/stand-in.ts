// A probe hears a topic or a port, whoever serves it. So a service that was shipped from the same check would
// supply the figures of a build that does nothing at all.
import { basename } from 'node:path';
import { standInReason } from '../../shared/stand-in.ts';
import type { Outcome } from '../jobs/end.ts';
import type { Spec } from '../jobs/shell.ts';
import { readDefinition } from './definition.ts';
import { appHomes } from './place.ts';
import { readReport, runningRelease } from './report.ts';

function commandsOf({ command, measurement }: Spec): string[] {
  const parts = [...(measurement?.processes ?? []), ...(measurement?.probes ?? [])];
  return [command, ...parts.map((part) => part.command)];
}

function runsOneOf(home: string, commands: string[]): boolean {
  if (runningRelease(home) === undefined) return false;
  try {
    return commandsOf(readDefinition(home, readReport(home)?.tree ?? '')).some((it) => commands.includes(it));
  } catch {
    // Another app's damaged record is no reason to refuse every check. Its service is still named in a note.
    return false;
  }
}

/** Why this job can prove nothing, if a running service could stand in for its workload. */
export function standInFor(spec: Spec, agentFolder: string): Outcome | undefined {
  const { measurement } = spec;
  if (!measurement || measurement.attach) return undefined;
  // A lone workload's figures come down its own pipes.
  if (measurement.probes.length === 0 && measurement.processes.length < 2) return undefined;
  const [name] = appHomes(agentFolder)
    .filter((home) => basename(home) !== measurement.shipment?.app && runsOneOf(home, commandsOf(spec)))
    .map((home) => basename(home));
  return name === undefined ? undefined : { kind: 'START_FAILED', reason: standInReason(name) };
}
