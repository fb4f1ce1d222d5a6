// Starting, watching and stopping jobs on a board. Each function rides out a lost link.
import { createHash, randomBytes } from 'node:crypto';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { maskWith } from '../../../shared/masks.ts';
import { masksFor, secretsInText } from '../../../shared/secret-finding.ts';
import { maskCutSecrets, masksWithin } from '../../../shared/secrets.ts';
import type { Standing, Visitor } from '../../../shared/sharing.ts';
import { Jobs } from '../../../shared/wire.ts';
import type { Board, CallOptions } from '../link/board.ts';
import type { Job, JobEnd, JobEvent, JobSpec } from './events.ts';
import { redialling, type RedialOptions } from './redial.ts';
import { thisPerson } from './person.ts';
import { eventsOf } from './events.ts';

export type { Job, JobEnd, JobEvent, JobSpec };

export interface WatchOptions extends RedialOptions {
  /** The last sequence number already seen. */
  after?: number;
  /** Events come in order, each exactly once. The next batch waits for a returned promise. */
  onEvents?: (events: JobEvent[]) => void | Promise<void>;
  /** Asks who has the board in the same call. The answer comes before any event. */
  look?: { by: Visitor | undefined; onStanding: (standing: Standing) => void };
}

export function newJobId(): string {
  return randomBytes(6).toString('hex');
}

/** The spec as it is sent: with an id, and with the environment that this transport starts jobs from. */
export function completeSpec(board: Board, spec: JobSpec): JobSpec & { id: string } {
  const variables = Object.entries(spec.env ?? {}).map((pair) => pair.join('='));
  const { before, ready, after, processes = [], probes = [] } = spec.measurement ?? {};
  const commands = [spec, ...processes, ...probes].map(({ command }) => command);
  const given = [...commands, spec.build, before, ready, after, ...variables].join('\n');
  const masks = Object.fromEntries(masksWithin(given));
  return {
    baseEnv: board.transport.environment?.(),
    startedBy: thisPerson(),
    ...spec,
    masks,
    id: spec.id ?? newJobId(),
  };
}

/** Starts a job in the background. If one with `spec.id` exists, that one is returned. */
export function startJob(board: Board, spec: JobSpec, options: RedialOptions = {}): Promise<Job> {
  const request = completeSpec(board, spec);
  return redialling(() => board.call(Jobs.Start, request, options), options);
}

/** With `start`, the job is started too, and waits for this reader rather than lose output. */
function readRecords(
  board: Board,
  request: { id: string; start?: JobSpec; snapshot?: boolean; collects?: boolean },
  options: WatchOptions,
): Promise<JobEnd | undefined> {
  let { after = 0, look } = options;
  let { start } = request;
  const paces = start !== undefined;
  return redialling(async (reached) => {
    let end: JobEnd | undefined;
    for await (const reply of board.stream(Jobs.Watch, { ...request, start, paces, after, look }, options)) {
      reached();
      // Should the board forget the job, that must be an error and not a second run.
      start = undefined;
      if (reply.standing) {
        look?.onStanding(reply.standing);
        look = undefined;
      }
      if (reply.records.length > 0) await options.onEvents?.(reply.records.flatMap(eventsOf));
      after = reply.records.at(-1)?.sequence ?? after;
      end = reply.end ?? undefined;
    }
    return end;
  }, options);
}

/** Follows a job to its end. Aborting stops the watching only: the job runs on until `stopJob`. */
export async function watchJob(
  board: Board,
  id: string,
  options: WatchOptions & { start?: JobSpec; collects?: boolean } = {},
): Promise<JobEnd> {
  const end = await readRecords(board, { id, start: options.start, collects: options.collects }, options);
  if (end) return end;
  throw new MossError(Exit.device, `The agent on ${board.id} did not say how job ${id} ended.`);
}

/** What a job has recorded so far, and its end if it has one. */
export function readJob(board: Board, id: string, options: WatchOptions): Promise<JobEnd | undefined> {
  return readRecords(board, { id, snapshot: true }, options);
}

/** Resolves when the job and all that it started have ended. Stopping an ended job changes nothing. */
export function stopJob(board: Board, id: string, options: RedialOptions = {}): Promise<Job> {
  return redialling(() => board.call(Jobs.Stop, { id, by: thisPerson() }, options), {
    patienceMs: 5000,
    ...options,
  });
}

/** Another host may have started the job, and its command was cut on the board. */
const maskListed = (text: string): string => maskCutSecrets(maskWith(masksFor(secretsInText(text)), text));

/** A check's name is cut inside its label, before the run's id. */
export const maskLabel = (label: string): string => label.split(', run ').map(maskListed).join(', run ');

/** Oldest first. */
export async function listJobs(board: Board, options: CallOptions = {}): Promise<Job[]> {
  const { jobs } = await board.call(Jobs.List, {}, options);
  return jobs.map((job) => ({ ...job, command: maskListed(job.command), label: maskLabel(job.label) }));
}

/** The job that a person means: by its id, by the start of it, or as `latest`. */
export async function findJob(board: Board, name: string, options: CallOptions = {}): Promise<Job> {
  const jobs = await listJobs(board, options);
  const exact = name === 'latest' ? jobs.at(-1) : jobs.find(({ id }) => id === name);
  const [match, ...others] = exact ? [exact] : jobs.filter(({ id }) => name !== '' && id.startsWith(name));
  if (match && others.length === 0) return match;
  const problem = match ? `Several jobs on ${board.id} begin with` : `${board.id} has no job`;
  refuse(`${problem} "${name}".`, `moss device jobs ${board.id}`);
}

/** Hands over a captured file piece by piece, and rejects if it does not match its hash. */
export async function readCapture(
  board: Board,
  id: string,
  { name, sha256 }: { name: string; sha256: string },
  options: RedialOptions & { onData: (data: Buffer) => void | Promise<void> },
): Promise<void> {
  const hash = createHash('sha256');
  let offset = 0;
  await redialling(async (reached) => {
    for await (const { data } of board.stream(Jobs.ReadCapture, { id, sha256, offset }, options)) {
      reached();
      hash.update(data);
      offset += data.length;
      await options.onData(data);
    }
  }, options);
  if (hash.digest('hex') !== sha256) {
    throw new MossError(Exit.unproven, `${name} changed on ${board.id} after it was captured.`);
  }
}
