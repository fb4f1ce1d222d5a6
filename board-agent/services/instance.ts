// One start of a service: `before`, its processes and `ready`, until one of them ends or it is stopped.
import { setTimeout } from 'node:timers/promises';
import { formatDuration, parseDuration } from '../../shared/duration.ts';
import { messageOf } from '../../shared/error.ts';
import { startChild, type Child, type ExitStatus } from '../jobs/child.ts';
import { describeExit, exited } from '../jobs/end.ts';
import { DEFAULT_GRACE_MS, mergeSweeps } from '../jobs/family.ts';
import { outwait } from '../jobs/outwait.ts';
import type { PipeSupply } from '../jobs/pipes.ts';
import { exitOfAll } from '../jobs/processes.ts';
import { invocationOf, type Spec } from '../jobs/shell.ts';
import type { ServiceLog } from './log.ts';
import type { Outlets } from './outlets.ts';
import type { ServiceProcess } from './peer.ts';
import { familyOf } from './place.ts';

const READY_RETRY_MS = 250;
/** For how long it must not end, to count as up. A third of that will do once `ready` has passed. */
const SETTLE_MS = parseDuration(process.env.MOSS_SERVICE_SETTLE ?? '') ?? 3000;

export type Ending = ExitStatus & { reason: string };

export interface Surroundings {
  home: string;
  pipes: PipeSupply;
  outlets: Outlets;
  log: ServiceLog;
}

const because = (reason: string): Ending => ({ exitCode: -1, signal: '', reason });
const lineOf = ({ failedLine }: ExitStatus): string => (failedLine ? ` ${failedLine}` : '');

/** Resolves with nothing, and never if there is no limit. */
const after = (ms: number): Promise<undefined> =>
  ms > 0 ? setTimeout(ms, undefined, { ref: false }) : new Promise(() => {});

export class Instance {
  readonly tree: string;
  readonly startMs = performance.now();
  /** Its processes, once all have started. None if it ended first. */
  readonly started: Promise<ServiceProcess[]>;
  /** Why it did not come up, or '' once it has. */
  readonly up: Promise<string>;
  /** At once, and before what is left of it is stopped. */
  readonly ended: Promise<Ending>;
  readonly gone: Promise<void>;
  ending: Ending | undefined;
  hasBeenUp = false;
  readonly #around: Surroundings;
  readonly #children = new Set<Child>();
  #graceMs = DEFAULT_GRACE_MS;
  #onEnded: (ending: Ending) => void = () => {};

  /** A measured one has a job that runs its `before` and `ready`. */
  constructor(tree: string, readSpec: () => Spec, isMeasured: boolean, around: Surroundings) {
    this.tree = tree;
    this.#around = around;
    this.ended = new Promise((resolve) => (this.#onEnded = resolve));
    const fail = (error: unknown): void => this.#end(because(messageOf(error)));
    const spec = Promise.resolve().then(readSpec);
    this.started = spec.then((one) => this.#start(one, isMeasured)).catch((error) => (fail(error), []));
    const proved = this.started
      .then(async () => (isMeasured ? undefined : this.#prove(await spec)))
      .catch(fail);
    this.up = proved.then(() => this.ending?.reason ?? '');
    void this.up.then((failure) => (this.hasBeenUp = failure === ''));
    this.gone = Promise.all([this.ended, proved]).then(() => this.#sweep());
  }

  stop(): Promise<void> {
    this.#end(because('The service was stopped.'));
    return this.gone;
  }

  #end(ending: Ending): void {
    this.#onEnded((this.ending ??= ending));
  }

  async #start(spec: Spec, isMeasured: boolean): Promise<ServiceProcess[]> {
    const { before = '', processes = [] } = spec.measurement ?? {};
    this.#graceMs = spec.graceMs || DEFAULT_GRACE_MS;
    if (before && !isMeasured) {
      const status = await this.#runStep(spec, 'before', before, after(spec.buildTimeoutMs));
      if (!status)
        throw new Error(`The before command had not ended after ${formatDuration(spec.buildTimeoutMs)}.`);
      if (status.exitCode !== 0)
        throw new Error(`The before command ${describeExit(status)}.${lineOf(status)}`);
    }
    const running = [];
    for (const { name, command } of processes.length > 0
      ? processes
      : [{ name: '', command: spec.command }]) {
      if (this.ending) return [];
      const stamper = this.#around.outlets.readerFor(name, spec.masks);
      running.push({ name, ...(await this.#spawn(spec, command, stamper, () => {})) });
    }
    void exitOfAll(running, true).then((status) =>
      this.#end({ ...status, reason: exited(status).reason + lineOf(status) }),
    );
    return running.map(({ name, lineage }) => ({ name, lineage }));
  }

  async #prove(spec: Spec): Promise<void> {
    const { ready = '', startupMs = 0 } = spec.measurement ?? {};
    const overdue = after(startupMs);
    const pause = (): Promise<unknown> => Promise.race([overdue, setTimeout(READY_RETRY_MS, true)]);
    for (let isReady = ready === ''; !isReady && !this.ending;) {
      const status = await this.#runStep(spec, 'ready', ready, overdue);
      isReady = status?.exitCode === 0;
      if (!isReady && !(status && (await pause())))
        throw new Error(`The ready command did not pass within ${formatDuration(startupMs)}.`);
    }
    await outwait(this.ended, ready ? SETTLE_MS / 3 : SETTLE_MS);
  }

  /** Nothing if it was cut short. */
  async #runStep(
    spec: Spec,
    name: 'before' | 'ready',
    command: string,
    overdue: Promise<undefined>,
  ): Promise<ExitStatus | undefined> {
    const stream = this.#around.log.open(name, spec.masks);
    const child = await this.#spawn(spec, command, undefined, (data) => stream.write(data));
    const status = await Promise.race([child.exited, overdue, this.ended.then(() => undefined)]);
    await child.stop(name === 'ready' ? 0 : this.#graceMs);
    this.#children.delete(child);
    stream.end();
    return status;
  }

  async #spawn(
    spec: Spec,
    command: string,
    stamper: ReturnType<Outlets['readerFor']> | undefined,
    onOutput: (data: Buffer) => void,
  ): Promise<Child> {
    const invocation = invocationOf(spec, command, [...spec.source, ...spec.overlay], !stamper);
    const { pipes } = this.#around;
    const child = await startChild(invocation, { pipes, hasInput: false, now: () => 0, stamper, onOutput });
    this.#children.add(child);
    return child;
  }

  async #sweep(): Promise<void> {
    const { home, log } = this.#around;
    const sweeps = await Promise.all([...this.#children].map((child) => child.stop(this.#graceMs)));
    // A daemon may have left its session and its environment, and still hold the camera.
    const { killed, survivors } = mergeSweeps([...sweeps, await familyOf(home).stop(this.#graceMs)]);
    if (killed.length > 0) log.say(`These needed SIGKILL: ${killed.join(', ')}.`);
    if (survivors.length > 0) log.say(`These outlived SIGKILL: ${survivors.join(', ')}.`);
  }
}
