// What the model has left running in the background.
import { refuse } from '../../../shared/error.ts';
import { findJob, jobsOf, outputOf, refreshJobs, runningJobs, stopUsersJob } from '../../app/chat/jobs.ts';
import type { Session, SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';
import { jobsView } from '../views/background.ts';
import { paragraph, stack } from '../views/layout.ts';
import { outputView } from '../views/messages.ts';

const USAGE = '[JOB | stop JOB… | stop all]';
const LINES_SHOWN = 12;
const LINES_KEPT = 200;

async function list(session: Session): Promise<void> {
  await refreshJobs(session);
  const all = jobsOf(session);
  if (all.length === 0)
    return session.say('No background jobs. The model starts one for a server or a long build.');
  session.show(
    stack(jobsView(all), paragraph('/jobs JOB shows its output, /jobs stop JOB stops it.', 'dim')),
  );
}

async function showOutput(session: Session, name: string, signal: AbortSignal): Promise<void> {
  const named = findJob(session, name);
  const lines = await outputOf(named, LINES_KEPT, signal);
  const output =
    lines.length > 0 ? outputView(lines.join('\n'), LINES_SHOWN) : paragraph('No output.', 'dim');
  session.show(stack(jobsView([named]), output));
}

async function stop(session: Session, names: string[]): Promise<void> {
  if (names.length === 0) refuse('Say which job to stop.', '/jobs stop JOB, or /jobs stop all');
  const chosen = names.includes('all') ? runningJobs(session) : names.map((name) => findJob(session, name));
  if (chosen.length === 0) return session.say('No job is running.');
  const stopping = chosen.filter(({ job }) => !job.end).map((named) => stopUsersJob(session, named));
  await Promise.allSettled(stopping);
  session.show(jobsView(chosen));
  await Promise.all(stopping);
}

export const jobs: SlashCommand = {
  name: 'jobs',
  usage: USAGE,
  summary: 'List background jobs, show their output, or stop them',
  isInstant: true,
  run(session, text, signal) {
    const [first, ...rest] = splitWords(text.toLowerCase());
    if (first === undefined) return list(session);
    if (first === 'stop') return stop(session, rest);
    if (rest.length > 0) refuse('/jobs shows one job at a time.', `/jobs ${USAGE}`);
    return showOutput(session, first, signal);
  },
};
