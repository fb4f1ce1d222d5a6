// Every job of the agent folder: those that this agent runs, those of other versions, and those that have ended.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Exit, hasCode, MossError } from '../../shared/error.ts';
import type { Job__Output } from '../../shared/generated/moss/board/v1/Job.ts';
import type { JobSpec } from '../../shared/generated/moss/board/v1/JobSpec.ts';
import { maskWith } from '../../shared/masks.ts';
import { decodeText } from '../../shared/text.ts';
import { codec } from '../../shared/wire.ts';
import { isRunning, markOf, sendSignal, statOf } from '../proc.ts';
import { Probation, withDataFolder } from '../services/probation.ts';
import { appsSideOf } from '../services/stand-in.ts';
import { ReservationBook } from '../sharing/book.ts';
import { stopped, type End, type Outcome, type Person } from './end.ts';
import { RunningJob } from './job.ts';
import { PipeSupply } from './pipes.ts';
import { postGuard, settle, settleAll } from './recovery.ts';
import { Reservations } from './reservations.ts';
import { cwdOf, type Spec } from './shell.ts';
import { lastRecords } from './spool-reader.ts';
import { ageOf, JobStore, type Header } from './store.ts';

const SPEC = codec<JobSpec, Spec>('JobSpec');
/** Another agent's job can only be watched through the disk. */
const POLL_MS = 200;
const SUSPENDED_MS = 20_000;
const PRUNE_DELAY_MS = 65_000;
const LONGEST_COMMAND_SHOWN = 2000;
const TAIL_BYTES = 4096;

export type Job = Job__Output & { cwd: string };

interface Host {
  folder: string;
  log: Logger;
  stayAwake: () => () => void;
}

function describe(header: Header, end: End | undefined): Job {
  const { id, command, label, isMeasurement, cwd, startedBy = null } = header;
  return { id, command, label, startedBy, isMeasurement, cwd, ageMs: ageOf(header), end: end ?? null };
}

export class JobTable {
  readonly store: JobStore;
  readonly reservations: Reservations;
  readonly #host: Host;
  readonly #pipes: PipeSupply;
  readonly #self = markOf(process.pid);
  readonly #running = new Map<string, RunningJob>();
  /** Ends that the disk would not take. */
  readonly #unwritten = new Map<string, End>();
  readonly #readers = new Map<object, string>();
  #isPruneDue = false;
  #isGuarded = false;
  #isClosing = false;

  constructor(host: Host) {
    this.#host = host;
    this.reservations = new Reservations(new ReservationBook(host));
    this.store = new JobStore(host.folder);
    this.#pipes = new PipeSupply(join(host.folder, 'run'));
  }

  /** For the agent's other services, which may leave out any field but the command. */
  start(spec: JobSpec): Job {
    const whole = SPEC.decode(SPEC.encode({ ...spec, id: spec.id ?? randomUUID().slice(0, 13) }));
    this.ensure(whole);
    return describe(this.store.header(whole.id), this.#knownEnd(whole.id));
  }

  /** Starts the job unless it exists, and says whether it did. */
  ensure(given: Spec): boolean {
    if (this.store.has(given.id)) return false;
    const spec = withDataFolder(given, this.#host.folder);
    if (this.#isClosing) throw new MossError(Exit.device, 'The agent is stopping.', { next: 'Try again.' });
    const unlock = spec.measurement ? this.reservations.claim(spec.measurement.reservation) : undefined;
    let header: Header | undefined;
    try {
      header = this.#create(spec);
    } finally {
      if (!header) unlock?.();
    }
    if (header) void this.#run(header, spec).finally(unlock);
    return header !== undefined;
  }

  running(id: string): RunningJob | undefined {
    return this.#running.get(id);
  }

  async list(): Promise<Job[]> {
    const jobs = this.store.headers().map(async (header) => describe(header, await this.endOf(header)));
    return Promise.all(jobs);
  }

  /** Nothing while the job runs. */
  async endOf(header: Header): Promise<End | undefined> {
    if (this.#running.has(header.id)) return undefined;
    return this.#unwritten.get(header.id) ?? settle(this.store, header);
  }

  /** Resolves when the job may have new records, or an end. */
  async changed(id: string, signal?: AbortSignal): Promise<void> {
    const job = this.#running.get(id);
    await (job ? once(job.changes, 'change', { signal }) : this.#pollOther(id, signal));
  }

  async ended(id: string): Promise<End> {
    const header = this.store.header(id);
    for (;;) {
      const end = await this.endOf(header);
      if (end) return end;
      // Not the job's own `ended`: a shipment is recorded after that, and this loop would starve the writing.
      await this.changed(id);
    }
  }

  async stop(id: string, by: Person | null = null): Promise<Job> {
    const header = this.store.header(id);
    const own = this.#running.get(id);
    if (own) own.conclude(stopped(by, header.startedBy));
    else if (!this.#knownEnd(id) && isRunning(header.owner)) {
      this.store.requestStop(id, by);
      sendSignal(header.owner.pid, 'SIGUSR2');
    }
    return describe(header, await this.ended(id));
  }

  /** Another agent has sent SIGUSR2. */
  obeyStopRequests(): void {
    for (const header of this.store.headers()) {
      const outcome = this.store.requestedStop(header);
      if (outcome) this.#running.get(header.id)?.conclude(outcome);
    }
  }

  /** The last few kilobytes that the job printed. */
  async tail(id: string): Promise<string> {
    let tail = Buffer.alloc(0);
    for (const { output } of lastRecords(this.store.folderOf(id))) {
      if (output) tail = Buffer.concat([tail, output.data]).subarray(-TAIL_BYTES);
    }
    return decodeText(tail);
  }

  /** Keeps a job from being pruned, until the returned function is called. */
  hold(id: string): () => void {
    const reader = {};
    this.#readers.set(reader, id);
    return () => this.#readers.delete(reader);
  }

  /** Cleans up after dead agents, and removes old jobs. */
  async tidy(): Promise<void> {
    try {
      await settleAll(this.store);
      this.store.prune((id) => [...this.#readers.values()].includes(id));
    } catch (error) {
      this.#host.log.warn({ err: error }, 'could not tidy the jobs');
    }
  }

  /** Ends this agent's own jobs, and starts no more. */
  async close(outcome: Outcome): Promise<void> {
    this.#isClosing = true;
    this.obeyStopRequests();
    for (const job of this.#running.values()) job.abandon(outcome);
    await Promise.all([...this.#running.values()].map((job) => job.ended));
  }

  /** Another agent's job never ends while that agent is suspended, so nobody is left waiting for it. */
  async #pollOther(id: string, signal?: AbortSignal): Promise<void> {
    const { owner } = this.store.header(id);
    const deadline = performance.now() + SUSPENDED_MS;
    while (performance.now() < deadline) {
      await sleep(POLL_MS, undefined, { signal });
      if (!statOf(owner.pid)?.isSuspended) return;
    }
    throw new MossError(Exit.device, `The agent that runs job ${id} is suspended.`, {
      next: 'End it: moss device stop ID',
    });
  }

  #knownEnd(id: string): End | undefined {
    return this.#running.has(id) ? undefined : (this.#unwritten.get(id) ?? this.store.end(id));
  }

  #create(spec: Spec): Header | undefined {
    try {
      return this.store.create({
        id: spec.id,
        command: maskWith(new Map(Object.entries(spec.masks)), spec.command).slice(0, LONGEST_COMMAND_SHOWN),
        label: spec.label,
        startedBy: spec.startedBy,
        cwd: cwdOf(spec),
        isMeasurement: spec.measurement !== null,
        owner: this.#self,
      });
    } catch (error) {
      if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      throw new MossError(
        Exit.unproven,
        `The board's disk is full: ${this.#host.folder} has no room for a job.`,
        {
          next: 'Log in with ssh and free some space.',
        },
      );
    }
  }

  async #run(header: Header, spec: Spec): Promise<void> {
    const { log, folder, stayAwake } = this.#host;
    const rest = stayAwake();
    if (!this.#isGuarded) postGuard(folder);
    this.#isGuarded = true;
    const shipment = spec.measurement?.shipment;
    const probation = shipment ? new Probation(spec, shipment, this) : undefined;
    const unsettled = (error: unknown): void =>
      log.error({ err: error, job: spec.id }, 'could not settle a shipment');
    const job = new RunningJob(spec, this.store, this.#pipes, {
      probation,
      ...appsSideOf(spec, this),
    });
    this.#running.set(spec.id, job);
    const end = await job.ended;
    await probation?.judge(end).catch(unsettled);
    try {
      this.store.writeEnd(header, end);
    } catch (error) {
      this.#unwritten.set(spec.id, end);
      log.error({ err: error, job: spec.id }, "could not write the job's end");
    }
    this.#running.delete(spec.id);
    job.changes.emit('change');
    if (spec.measurement || end.kind !== 'EXITED') log.info({ job: spec.id, ...end }, 'job ended');
    // The measurement lock stays held meanwhile: going back restarts a service.
    await probation?.conclude().catch(unsettled);
    this.#pruneLater();
    rest();
  }

  /** Never during a measurement, whose stamps would wait for the disk. */
  #pruneLater(): void {
    if (this.#isPruneDue) return;
    this.#isPruneDue = true;
    setTimeout(() => {
      this.#isPruneDue = false;
      if (!this.reservations.isHeld) void this.tidy();
    }, PRUNE_DELAY_MS).unref();
  }
}
