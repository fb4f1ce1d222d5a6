// Words for a job's state.
import { formatDuration } from '../../shared/duration.ts';
import type { Job, JobEnd } from '../device/jobs/jobs.ts';

export function stateOf({ end }: Job): string {
  if (!end) return 'running';
  return end.kind === 'EXITED' ? `exited ${end.exitCode}` : end.kind.toLowerCase().replaceAll('_', ' ');
}

export function survivorsOf({ survivors }: JobEnd): string | undefined {
  return survivors.length > 0
    ? `Still running, since they could not be killed: ${survivors.join(', ')}`
    : undefined;
}

export function ranFor({ end, ageMs = 0 }: Job): string {
  return formatDuration(end?.timeMs ?? ageMs);
}
