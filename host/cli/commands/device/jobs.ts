import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { cutMasked } from '../../../../shared/secrets.ts';
import { jobsOn } from '../../../app/device/jobs.ts';
import type { Job } from '../../../device/jobs/jobs.ts';
import { ranFor, stateOf } from '../../../view/jobs.ts';
import { deviceContext } from '../../boards/link.ts';
import { print, printJson } from '../../print.ts';
import { formatTable, type Cell } from '../../../view/table.ts';

const LONGEST_CELL = 48;

function rowOf(job: Job): Cell[] {
  const { id, end, ageMs, label, command } = job;
  const isWell = end?.kind === 'COMPLETED' || end?.kind === 'STOPPED' || end?.exitCode === 0;
  return [
    id,
    { text: stateOf(job), style: end ? (isWell ? 'reset' : 'red') : 'green' },
    ageMs === undefined ? 'before the last boot' : `${formatDuration(ageMs)} ago`,
    ranFor(job),
    cutMasked(command, LONGEST_CELL),
    cutMasked(label, LONGEST_CELL),
  ];
}

function recordOf(job: Job): object {
  const { id, command, label, isMeasurement, ageMs = null, end } = job;
  return {
    id,
    command,
    label,
    isMeasurement,
    ageMs,
    state: end?.kind.toLowerCase() ?? 'running',
    exitCode: end?.exitCode ?? null,
    durationMs: end?.timeMs ?? ageMs,
    reason: end?.reason ?? null,
  };
}

export function define(command: Command): void {
  command
    .description("List a board's running and recent jobs, oldest first.")
    .argument('<id>', 'the device, or local')
    .option('--json', 'print them as JSON')
    .action(async (id: string, flags: { json?: boolean }) => {
      const { device, jobs } = await jobsOn(id, deviceContext());
      if (flags.json) printJson({ jobs: jobs.map(recordOf) });
      else if (jobs.length === 0) print(`${device} has no jobs.`);
      else print(formatTable(['JOB', 'STATE', 'STARTED', 'RAN', 'COMMAND', 'FOR'], jobs.map(rowOf)));
    });
}
