// The background jobs of a session's conversations and their lanes, on the host and on boards.
import { refuse } from '../../../shared/error.ts';
import type { Conversation } from '../../conversation/conversation.ts';
import type { BackgroundJob } from '../../conversation/tool.ts';
import type { ChatSession } from './session.ts';

const PATIENCE_MS = 5000;

export interface NamedJob {
  name: string;
  job: BackgroundJob;
}

function jobsIn({ jobs, lanes }: Conversation, place: string): NamedJob[] {
  return [
    ...jobs.map((job) => ({ name: (job.device ? '' : place) + job.id, job })),
    ...[...lanes].flatMap(([name, lane]) => jobsIn(lane, `${place}${name.toLowerCase()}/`)),
  ];
}

/** Each conversation counts from job-1, so those of a lane, or of one that waits behind a tangent or a goal, say so. */
export function jobsOf({ conversations, mainChat }: ChatSession): NamedJob[] {
  return conversations.flatMap((conversation, index) => {
    const place = conversation === mainChat?.conversation ? 'main/' : 'chat/';
    return jobsIn(conversation, index === 0 ? '' : place);
  });
}

export const runningJobs = (session: ChatSession): NamedJob[] =>
  jobsOf(session).filter(({ job }) => !job.end);

/** A job on a board that is out of reach stays as it was last known. */
export async function refreshJobs(session: ChatSession): Promise<void> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  await Promise.allSettled(runningJobs(session).map(async ({ job }) => job.refresh?.(signal)));
}

/** By its name, its number, or the start of its name. */
export function findJob(session: ChatSession, typed: string): NamedJob {
  const [all, wanted] = [jobsOf(session), typed.toLowerCase()];
  const exact = all.find(({ name }) => name === wanted || name === `job-${wanted}`);
  // A number that no job of the host has must not stop a board's, whose id begins with that digit.
  const begun = /^\d{1,2}$/.test(wanted) ? [] : all.filter(({ name }) => name.startsWith(wanted));
  const [found, other] = exact ? [exact] : begun;
  if (!found) refuse(`There is no job "${typed}".`, '/jobs');
  if (other) refuse(`Several jobs begin with "${typed}".`, '/jobs');
  return found;
}

export function outputOf({ job }: NamedJob, most: number, signal: AbortSignal): Promise<string[]> {
  return job.lastLines(most, AbortSignal.any([signal, AbortSignal.timeout(4 * PATIENCE_MS)]));
}

/** The model hears of it with the next prompt. */
export async function stopUsersJob({ notes }: ChatSession, { name, job }: NamedJob): Promise<void> {
  await job.stop();
  notes.push(`The user stopped the background job ${name} (${job.command}).`);
}
