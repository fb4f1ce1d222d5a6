// The life of a job that this agent runs: build, run, stop what is left, score, capture, end.
import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../shared/error.ts';
import type { Profiler } from '../profile/profiler.ts';
import { noteProducts } from '../releases/folder-record.ts';
import { spoiltLoan } from '../releases/lending.ts';
import { readGovernor } from '../sensors/sensors.ts';
import type { Peer } from '../services/peer.ts';
import type { Probation } from '../services/probation.ts';
import { notesOnServices } from '../services/report.ts';
import type { AppsSide } from '../services/stand-in.ts';
import { Alarm } from './alarm.ts';
import type { Loan } from './attach/service.ts';
import type { Wanted } from './attach/target.ts';
import { postBackstop } from './backstop.ts';
import { capture, snapshot, type Snapshot } from './capture.ts';
import { startChild, type Child, type ExitStatus } from './child.ts';
import type { Listener } from './control.ts';
import {
  AGENT_FROZE,
  buildFailed,
  diskFilled,
  endOf,
  exited,
  isDiskFull,
  notRecorded,
  OUTPUT_LOST,
  sharedFileChanged,
  timedOut,
} from './end.ts';
import type { End, Outcome } from './end.ts';
import { DEFAULT_GRACE_MS, mergeSweeps, type Sweep } from './family.ts';
import { Input } from './input.ts';
import { COMPLETED, Measurement } from './measurement.ts';
import type { PipeSupply } from './pipes.ts';
import { exitOfAll, type Process } from './processes.ts';
import { Recorder, type Speaker } from './recorder.ts';
import { cwdOf, invocationOf, rosSettings, type Spec } from './shell.ts';
import { Spool } from './spool.ts';
import { Steps } from './steps.ts';
import type { JobStore } from './store.ts';

/** How far a job may run ahead of the disk, and of a reader that paces it. A record is at most 64 KiB. */
const MOST_QUEUED_BYTES = 2 ** 20;
const MOST_UNREAD_RECORDS = 128;

/** At a reboot every process gets these at once, and the workload may die before the agent hears its own. */
const SHUTDOWN_SIGNALS = new Set([129, 143]);
const SHUTDOWN_WAIT_MS = 200;

type Announce = (pid: number, timeMs: number) => void;

export class RunningJob {
  readonly ended: Promise<End>;
  readonly input = new Input();
  /** Emits `change` when there are new records, or an end. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  readonly #spec: Spec;
  readonly #store: JobStore;
  readonly #pipes: PipeSupply;
  readonly #spool: Spool;
  readonly #recorder: Recorder;
  readonly #deadline: Alarm;
  readonly #concluded: Promise<undefined>;
  /** For what runs after the outcome, which a stop or a failure must still cut short. */
  readonly #interruption = new AbortController();
  readonly #children = new Set<Child>();
  /** The processes of the workload that ended by themselves. */
  readonly #ended = new Set<string>();
  readonly #sweeps: Sweep[] = [];
  /** The last number sent to each reader that paces the job. */
  readonly #pacers = new Map<object, number>();
  /** Of a shipment, whose workload is the app's service. */
  readonly #probation: Probation | undefined;
  readonly #apps: Omit<AppsSide, 'probation'>;
  #loan: Loan | undefined;
  #measurement: Measurement | undefined;
  #steps: Steps | undefined;
  #profiler: Profiler | undefined;
  #beforeRun: Snapshot | undefined;
  #outcome: Outcome | undefined;
  /** Outranks the outcome: without its records a job proves nothing. */
  #failure: Outcome | undefined;
  #hasLostOutput = false;
  #onConcluded = (): void => {};

  constructor(spec: Spec, store: JobStore, pipes: PipeSupply, { probation, ...apps }: AppsSide) {
    this.#apps = apps;
    this.#probation = probation;
    this.#spec = spec;
    this.#store = store;
    this.#pipes = pipes;
    this.#spool = new Spool(store.folderOf(spec.id), {
      isDurable: spec.measurement !== null,
      onWritten: () => this.#onWritten(),
      onFailure: (error) => this.#fail(error),
    });
    this.#recorder = new Recorder(this.#spool, spec.measurement !== null, spec.masks);
    this.#deadline = new Alarm(() => this.#recorder.now());
    this.#concluded = new Promise((resolve) => (this.#onConcluded = () => resolve(undefined)));
    this.ended = this.#live();
  }

  /** The first outcome stands. */
  conclude(outcome: Outcome): void {
    if (outcome.kind !== 'COMPLETED' && outcome.kind !== 'EXITED') this.#interruption.abort();
    if (this.#outcome) return;
    this.#outcome = { timeMs: this.#recorder.now(), cost: this.#measurement?.halt() ?? null, ...outcome };
    this.#deadline.clear();
    this.#regulate();
    this.#onConcluded();
  }

  /** A reader says how far it is, or with no number that it has left. */
  pace(reader: object, sequence?: number): void {
    if (sequence === undefined) this.#pacers.delete(reader);
    else this.#pacers.set(reader, sequence);
    this.#regulate();
  }

  async #live(): Promise<End> {
    try {
      if (this.#spec.measurement) this.#prepareMeasurement(this.#spec.measurement);
      await this.#probation?.begin();
      const standIn = await this.#apps.findStandIn();
      if (standIn) this.conclude(standIn);
      if (this.#spec.build && !this.#outcome) await this.#build();
      if (!this.#outcome) await this.#probation?.makeWay();
      if (!this.#outcome) await this.#steps?.before();
      if (!this.#outcome) await this.#run();
    } catch (error) {
      this.conclude({ kind: 'START_FAILED', reason: messageOf(error) });
    }
    this.input.close();
    await this.#dismissChildren(this.#outcome?.kind === 'EXITED');
    await this.#loan?.giveBack();
    this.#measurement?.stamper?.close();
    const outcome = this.#outcome ?? exited({ exitCode: 1, signal: '' });
    for (const name of outcome.kind === 'EXITED' ? this.#ended : [])
      this.#measurement?.readLastLines({ origin: 'WORKLOAD', name }, outcome.timeMs ?? 0);
    if (this.#hasDoneItsPart(outcome)) {
      // Either may have come about while it ran.
      this.#failure ??=
        (await this.#apps.findStandIn()) ?? (await this.#steps?.changedProbe()) ?? this.#failure;
      await this.#steps?.after();
    }
    await this.#capture();
    // Only now, since a probe may write what is scored or captured.
    if (this.#hasDoneItsPart(outcome)) {
      this.#failure ??= (await this.#steps?.control?.after()) ?? this.#failure;
      // A process that cannot be stopped may print on for ever, but what comes after a timed interval does not count.
      const isPastEnd = outcome.kind === 'COMPLETED' && mergeSweeps(this.#sweeps).survivors.length > 0;
      if (this.#hasLostOutput && !isPastEnd) this.#failure ??= OUTPUT_LOST;
    }
    const spoilt = this.#measurement && (await spoiltLoan(this.#spec.cwd).catch(() => 'A large file'));
    if (spoilt) this.#failure ??= sharedFileChanged(spoilt);
    this.#steps?.close();
    await this.#profiler?.finish(this.#failure === undefined);
    await this.#recorder.close();
    const lastSequence = this.#spool.written;
    return endOf({ ...outcome, ...this.#failure, ...mergeSweeps(this.#sweeps), lastSequence });
  }

  #prepareMeasurement(plan: NonNullable<Spec['measurement']>): void {
    this.#measurement = new Measurement(plan, this.#recorder, (outcome) => this.conclude(outcome));
    this.#steps = new Steps(this.#spec, plan, {
      recorder: this.#recorder,
      measurement: this.#measurement,
      start: (speaker, command, listener) => this.#start(speaker, command, listener),
      dismiss: (child, graceMs) => this.#dismiss(child, graceMs),
      findOtherApps: this.#apps.findOtherApps,
      conclude: (outcome) => this.conclude(outcome),
      concluded: this.#concluded,
      interruption: this.#interruption.signal,
    });
    // `before` may fail for want of the camera. Without one the note can wait: an early record reads as a build.
    if (plan.before) this.#noteServices(plan);
    const settings = Object.entries(rosSettings(this.#spec)).map((pair) => pair.join('='));
    if (settings.length > 0) this.#recorder.event({ note: `Took ${settings.join(' ')} from ~/.bashrc.` });
  }

  async #build(): Promise<void> {
    const { build, buildTimeoutMs } = this.#spec;
    const child = await this.#start({ origin: 'BUILD', name: '' }, build);
    const status = await this.#outlast(child.exited, 'build', buildTimeoutMs);
    if (status?.exitCode) this.#concludeFromExit(status, buildFailed(status));
    await this.#dismissChildren(!this.#outcome);
    // Unnoted, the products are kept elsewhere at the next sync, and built again.
    await noteProducts(this.#spec.cwd).catch(() => {});
  }

  async #run(): Promise<void> {
    const { timeoutMs, measurement, capture: globs } = this.#spec;
    if (globs.length > 0)
      this.#beforeRun = await snapshot(cwdOf(this.#spec), globs).catch(this.#cannotCapture);
    if (measurement?.profile) {
      const { startProfiler } = await import('../profile/profiler.ts');
      const folder = this.#store.folderOf(this.#spec.id);
      this.#profiler = await startProfiler(folder, cwdOf(this.#spec), this.#recorder);
    }
    const processes = await this.#startWorkload();
    if (this.#outcome) return void this.#measurement?.halt();
    this.#measurement?.begin(processes);
    const exit = exitOfAll(processes, Boolean(measurement?.durationMs));
    const outlasting = this.#outlast(exit, 'command', timeoutMs).then((status) => {
      if (status)
        this.#concludeFromExit(status, this.#measurement?.isComplete() ? COMPLETED : exited(status));
    });
    await this.#steps?.startClock(Math.max(...processes.map(({ startMs }) => startMs)));
    if (!this.#outcome) await this.#steps?.runProbes();
    await outlasting;
  }

  async #startWorkload(): Promise<Process[]> {
    const { command, measurement } = this.#spec;
    const governor = measurement ? readGovernor() : '';
    this.#measurement?.prepare((error) => this.#fail(error));
    const announce = (pid: number, timeMs: number): void => {
      this.#recorder.event({ started: { pid, governor } }, timeMs);
      if (measurement && !measurement.before) this.#noteServices(measurement);
    };
    if (measurement?.attach) return this.#attach(measurement.attach, announce);
    const trial = this.#probation?.trial;
    if (trial) return this.#launch(trial, announce);
    const processes: Process[] = [];
    for (const part of measurement?.processes.length ? measurement.processes : [{ name: '', command }]) {
      const { name } = part;
      const child = await this.#start({ origin: 'WORKLOAD', name }, part.command);
      void child.exited.then(() => this.#outcome ?? this.#ended.add(name));
      if (processes.push({ ...child, name }) > 1) continue;
      announce(child.lineage.pid, child.startMs);
      this.input.connect(child.input);
    }
    return processes;
  }

  #noteServices({ attach, shipment }: NonNullable<Spec['measurement']>): void {
    for (const note of notesOnServices(this.#store.agentFolder, attach?.app || shipment?.app))
      this.#recorder.event({ note });
  }

  async #launch({ peer, tree }: { peer: Peer; tree: string }, announce: Announce): Promise<Process[]> {
    const processes = await (await this.#openLoan(peer, announce)).launch(tree);
    void processes[0]?.exited.then(({ process = '' }) => this.#outcome ?? this.#ended.add(process));
    return processes;
  }

  async #openLoan(peer: Peer, announce: Announce): Promise<Loan> {
    const { Loan } = await import('./attach/service.ts');
    return (this.#loan = new Loan(peer, {
      recorder: this.#recorder,
      stamper: this.#measurement?.stamper,
      announce,
      hear: (name, data, isStderr, timeMs) =>
        this.#hear({ origin: 'WORKLOAD', name }, data, isStderr, timeMs),
      lose: (reason) => this.conclude((this.#failure ??= { kind: 'AGENT_DIED', reason })),
    }));
  }

  async #attach(wanted: Wanted, announce: Announce): Promise<Process[]> {
    const { attach } = await import('./attach/attach.ts');
    const speaker = { origin: 'WORKLOAD', name: '' } as const;
    return attach(this.#spec, wanted, {
      store: this.#store,
      recorder: this.#recorder,
      start: (command) => this.#start(speaker, command),
      announce,
      borrow: async (peer) => (await this.#openLoan(peer, announce)).borrow(),
      onData: (data, isStderr) => this.#hear(speaker, data, isStderr, this.#recorder.now()),
      conclude: (outcome) => this.conclude(outcome),
      concluded: this.#concluded,
    });
  }

  #hear(speaker: Speaker, data: Buffer, isStderr: boolean, timeMs: number): void {
    this.#recorder.output(speaker, isStderr, data, timeMs);
    this.#measurement?.read(speaker, isStderr, data, timeMs);
    if (speaker.origin === 'PROBE') this.#steps?.control?.read(speaker.name, data, isStderr, timeMs);
    this.#regulate();
  }

  async #start(speaker: Speaker, command: string, listener?: Listener): Promise<Child> {
    const { origin } = speaker;
    const { source, overlay } = this.#spec;
    const isTask = origin !== 'WORKLOAD' && origin !== 'PROBE';
    const scripts = origin === 'BUILD' ? source : [...source, ...overlay];
    const invocation = invocationOf(this.#spec, command, scripts, isTask);
    // A build that knew the seed could work the results out before the clock starts.
    if (origin === 'BUILD') delete invocation.env.MOSS_SEED;
    const profiler = origin === 'WORKLOAD' ? this.#profiler : undefined;
    if (profiler) invocation.env = profiler.addTo(invocation.env);
    const child = await startChild(invocation, {
      pipes: this.#pipes,
      hasInput: origin === 'WORKLOAD' && this.#spec.hasInput,
      now: () => this.#recorder.now(),
      stamper: isTask ? undefined : this.#measurement?.stamper,
      onOutput: (data, isStderr, timeMs) => this.#hear(speaker, data, isStderr, timeMs),
      onLoss: () => (this.#hasLostOutput = true),
      ...listener,
    });
    this.#children.add(child);
    profiler?.follow(child.family, child.startMs);
    try {
      this.#store.addLineage(this.#spec.id, child.lineage);
    } catch (error) {
      this.#fail(error);
    }
    return child;
  }

  /** How it exited, or nothing if the job was concluded first. */
  async #outlast(
    exit: Promise<ExitStatus>,
    what: 'build' | 'command',
    limitMs: number,
  ): Promise<ExitStatus | undefined> {
    if (limitMs > 0 && !this.#outcome) {
      this.#deadline.set(this.#recorder.now() + limitMs, () => this.conclude(timedOut(what, limitMs)));
    }
    const longestMs = Math.min(limitMs || Infinity, what === 'command' ? this.#latestEndMs() : Infinity);
    const callOff = longestMs < Infinity ? postBackstop(this.#store, this.#spec.id, longestMs) : undefined;
    const status = await Promise.race([this.#concluded, exit]);
    if (callOff?.()) this.#failure ??= AGENT_FROZE;
    this.#deadline.clear();
    return status;
  }

  /** How long after the workload's start a timed interval can end. */
  #latestEndMs(): number {
    const plan = this.#spec.measurement;
    if (!plan?.durationMs) return Infinity;
    return (plan.startupMs || Infinity) * (plan.ready ? 2 : 1) + plan.warmupMs + plan.durationMs;
  }

  #hasDoneItsPart({ kind, exitCode }: Outcome): boolean {
    const isTimed = Boolean(this.#spec.measurement?.durationMs);
    return kind === 'COMPLETED' || (kind === 'EXITED' && exitCode === 0 && !isTimed);
  }

  #concludeFromExit(status: ExitStatus, outcome: Outcome): void {
    const hasFailed = status.exitCode !== 0 && outcome !== COMPLETED;
    const blamesDisk = hasFailed && this.#measurement && isDiskFull(cwdOf(this.#spec));
    this.conclude(blamesDisk ? diskFilled(status) : outcome);
  }

  /** For an agent that is told to exit. A workload that the same shutdown killed first did not fail. */
  abandon(outcome: Outcome): void {
    if (SHUTDOWN_SIGNALS.has(this.#outcome?.exitCode ?? 0)) this.#failure ??= outcome;
    this.conclude(outcome);
  }

  async #dismiss(child: Child, graceMs: number): Promise<void> {
    const sweep = await child.stop(graceMs);
    // Without a grace period, SIGKILL is nothing to report.
    if (graceMs > 0 || sweep.survivors.length > 0) this.#sweeps.push(sweep);
    this.#children.delete(child);
  }

  async #dismissChildren(endedByItself: boolean): Promise<void> {
    const children = [...this.#children];
    if (endedByItself && this.#spec.keepBackground && !this.#measurement) {
      for (const child of children) child.release();
    } else {
      const graceMs = this.#spec.graceMs || DEFAULT_GRACE_MS;
      this.#sweeps.push(...(await Promise.all(children.map((child) => child.stop(graceMs)))));
    }
    this.#children.clear();
    if (this.#measurement && SHUTDOWN_SIGNALS.has(this.#outcome?.exitCode ?? 0))
      await setTimeout(SHUTDOWN_WAIT_MS);
  }

  async #capture(): Promise<void> {
    if (!this.#beforeRun || this.#failure) return;
    const wanted = { cwd: cwdOf(this.#spec), globs: this.#spec.capture, before: this.#beforeRun };
    await capture(wanted, this.#store.folderOf(this.#spec.id), this.#recorder).catch(this.#cannotCapture);
  }

  readonly #cannotCapture = (error: unknown): undefined => {
    this.#recorder.event({ note: `No file could be captured: ${messageOf(error)}` });
  };

  #onWritten(): void {
    this.#regulate();
    this.changes.emit('change');
  }

  #fail(error: unknown): void {
    this.#failure ??= notRecorded(error);
    this.conclude(this.#failure);
  }

  /** A measurement is never held up, since that would bend what it measures. */
  #regulate(): void {
    if (this.#measurement) return;
    const unread = this.#outcome ? 0 : this.#spool.written - Math.min(...this.#pacers.values());
    const isAhead = this.#spool.queuedBytes > MOST_QUEUED_BYTES || unread > MOST_UNREAD_RECORDS;
    for (const child of this.#children) child.setPaused(isAhead);
  }
}
