// The process that keeps one app's service up. It runs the release that app.json names, which has passed, and any
// other only while an agent holds a connection open. So the agent's death undoes a trial, and so does a boot, with
// nothing to write or replay.
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { formatDuration } from '../../shared/duration.ts';
import { messageOf } from '../../shared/error.ts';
import { DEFAULT_GRACE_MS } from '../jobs/family.ts';
import { PipeSupply } from '../jobs/pipes.ts';
import type { Spec } from '../jobs/shell.ts';
import { takeLock } from '../lock.ts';
import { BOOT_ID, markOf, uptimeMs } from '../proc.ts';
import { readApp, treePath, wantedTree } from '../releases/app.ts';
import { afterEnd } from './backoff.ts';

import { lasting, readDefinition } from './definition.ts';
import { Instance, type Surroundings } from './instance.ts';
import { ServiceLog } from './log.ts';
import { Outlets } from './outlets.ts';
import { Peer, type Handlers, type ServiceProcess } from './peer.ts';
import { agentFolderOf, familyOf, servicePath, socketOf } from './place.ts';
import { readReport, writeReport, type Report } from './report.ts';
import { FAILED_STATUS } from './unit.ts';

const LOOK_MS = 1000;

const nameOf = (tree: string): string => `release ${Number.parseInt(tree)}`;

class Supervisor {
  readonly #home: string;
  readonly #hash: string;
  readonly #around: Surroundings;
  #report: Report;
  #instance: Instance | undefined;
  #holder: Peer | undefined;
  /** From `local`, where it is never stored. */
  #baseEnv: Record<string, string> = {};
  #retries = 0;
  #pause: NodeJS.Timeout | undefined;
  /** The tree whose next start is a restart. */
  #crashed = '';
  #isLeaving = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(home: string, hash: string, by: string) {
    this.#home = home;
    this.#hash = hash;
    const log = new ServiceLog(home);
    const pipes = new PipeSupply(join(agentFolderOf(home), 'run'));
    this.#around = { home, log, pipes, outlets: new Outlets(log) };
    const last = readReport(home);
    const wasKilled = last?.supervisor.bootId === BOOT_ID && ['RUNNING', 'RESTARTING'].includes(last.state);
    if (wasKilled) this.#crashed = last.tree;
    const restarts = Object.entries(last?.restarts ?? {}).filter(([tree]) =>
      existsSync(treePath(home, tree)),
    );
    this.#report = {
      supervisor: markOf(process.pid),
      by,
      tree: '',
      state: 'STOPPED',
      sinceUptimeMs: uptimeMs(),
      detail: wasKilled ? 'Its supervisor was killed.' : '',
      restarts: Object.fromEntries(restarts),
    };
    // What a killed supervisor left has nobody to read its output.
    void this.#inTurn(() => familyOf(home).stop(DEFAULT_GRACE_MS));
  }

  meet(peer: Peer): void {
    const { outlets } = this.#around;
    const asHolder = <Result>(work: () => Result | Promise<Result>): Promise<Result> =>
      this.#inTurn(() => {
        if (this.#holder === peer) return work();
        throw new Error('The service is no longer held for this.');
      });
    const started = async (instance: Instance | undefined): Promise<ServiceProcess[]> => {
      const processes = await instance?.started;
      if (processes?.length) return processes;
      throw new Error(instance?.ending?.reason ?? 'The service is not running.');
    };
    const handlers: Handlers = {
      hold: async ({ baseEnv }) => {
        // Its exit is the answer, after which the agent starts another.
        if (this.#isLeaving) await new Promise(() => {});
        [this.#holder, this.#baseEnv, this.#retries, this.#crashed] = [peer, baseEnv, 0, ''];
        await asHolder(() => this.#stop('It was stopped for a change.'));
        return { hash: this.#hash, by: this.#report.by };
      },
      prove: async ({ tree }) => ({ failure: await (await asHolder(() => this.#start(tree, false))).up }),
      launch: async ({ tree }) => {
        await outlets.lend(peer);
        return started(await asHolder(() => this.#start(tree, true)));
      },
      resume: () => this.#letGo(peer).then(() => null),
      retire: () => asHolder(() => (void this.leave(''), null)),
      awaitUp: async () => {
        const { instance } = await this.#inTurn(() => ({ instance: this.#instance }));
        return { failure: instance ? await instance.up : this.#report.detail };
      },
      borrow: async () => {
        const instance = this.#instance;
        const processes = await started(instance);
        await outlets.lend(peer);
        if (instance?.ending) throw new Error(instance.ending.reason);
        return processes;
      },
      giveBack: () => {
        if (outlets.takeBack(peer)) return null;
        throw new Error('The supervisor had taken the output back.');
      },
    };
    Object.assign(peer.handlers, handlers);
    void peer.closed.then(() => this.#letGo(peer));
  }

  /** Runs what app.json names. */
  settle(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#holder || this.#isLeaving) return;
      const tree = wantedTree(readApp(this.#home));
      if (this.#instance?.tree === tree && !this.#instance.ending) return;
      await this.#stop('');
      if (tree) this.#start(tree, false);
      else void this.leave('');
    }).catch((error: unknown) => void this.leave(messageOf(error), { state: 'FAILED' }));
  }

  async leave(detail: string, { state = 'STOPPED', isDismissed }: Partial<Report> = {}): Promise<void> {
    if (this.#isLeaving) return;
    this.#isLeaving = true;
    await this.#inTurn(() => this.#stop(detail));
    this.#note({ state, detail, isDismissed });
    if (detail) this.#around.log.say(detail);
    await this.#around.log.flush();
    // After the answers that are due.
    setImmediate(() => process.exit(state === 'FAILED' ? FAILED_STATUS : 0));
  }

  #inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  async #letGo(peer: Peer): Promise<void> {
    this.#around.outlets.takeBack(peer);
    if (this.#holder !== peer) return;
    this.#holder = undefined;
    await this.settle();
  }

  #note(change: Partial<Report>): void {
    this.#report = { ...this.#report, sinceUptimeMs: uptimeMs(), ...change };
    writeReport(this.#home, this.#report);
  }

  #specOf(tree: string): Spec {
    const spec = readDefinition(this.#home, tree);
    const own = Object.keys(this.#baseEnv).length > 0 ? this.#baseEnv : process.env;
    const { XDG_RUNTIME_DIR, DBUS_SESSION_BUS_ADDRESS } = process.env;
    // A user's manager keeps these for as long as the service lives. A login's go with the login.
    const session = this.#report.by === 'systemd-user' ? { XDG_RUNTIME_DIR, DBUS_SESSION_BUS_ADDRESS } : {};
    const kept = Object.entries(session).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
    return { ...spec, baseEnv: { ...lasting(own), ...Object.fromEntries(kept), ...spec.baseEnv } };
  }

  #start(tree: string, isMeasured: boolean): Instance {
    if (this.#isLeaving || this.#instance) throw new Error('The supervisor cannot start a release now.');
    const { restarts, detail } = this.#report;
    const isRestart = this.#crashed === tree;
    const count = (restarts[tree] ?? 0) + Number(isRestart);
    this.#crashed = '';
    this.#around.log.say(`Starting ${nameOf(tree)}${this.#holder ? ' on trial' : ''}.`);
    const instance = new Instance(tree, () => this.#specOf(tree), isMeasured, this.#around);
    this.#instance = instance;
    this.#note({
      tree,
      state: 'RUNNING',
      detail: isRestart ? detail : '',
      restarts: { ...restarts, [tree]: count },
    });
    void this.#watch(instance);
    return instance;
  }

  async #stop(detail: string): Promise<void> {
    clearTimeout(this.#pause);
    const instance = this.#instance;
    if (!instance) return;
    this.#instance = undefined;
    await instance.stop();
    this.#around.log.say(`Stopped ${nameOf(instance.tree)}.`);
    this.#note({ state: 'STOPPED', detail });
  }

  async #watch(instance: Instance): Promise<void> {
    const ending = await instance.ended;
    const livedMs = instance.hasBeenUp ? performance.now() - instance.startMs : 0;
    const isOwnEnd = this.#instance === instance;
    // Before anybody hears of it, so that a release that has just died cannot be confirmed.
    if (isOwnEnd) this.#note({ state: this.#holder ? 'STOPPED' : 'RESTARTING', detail: ending.reason });
    for (const peer of new Set([this.#around.outlets.borrower, isOwnEnd ? this.#holder : undefined]))
      peer?.tell('ended', ending);
    await instance.gone;
    if (isOwnEnd) this.#around.log.say(ending.reason);
    if (this.#instance !== instance) return;
    this.#instance = undefined;
    if (this.#holder) return;
    const { retries, pauseMs } = afterEnd(this.#retries, livedMs);
    this.#retries = retries;
    if (pauseMs === undefined)
      return this.leave(`It ended ${retries + 1} times in a row, and is left alone. ${ending.reason}`, {
        state: 'FAILED',
      });
    this.#around.log.say(`It starts again in ${formatDuration(pauseMs)}.`);
    this.#crashed = instance.tree;
    this.#pause = setTimeout(() => void this.settle(), pauseMs);
  }
}

/** Returns at once if the app has a supervisor already. */
export async function supervise(home: string, hash: string, by: string): Promise<void> {
  const taken = new AbortController();
  const lock = takeLock(`supervise ${home}`, { signal: taken.signal, onWaiting: () => taken.abort() });
  if (!(await lock.catch(() => undefined))) return;
  const supervisor = new Supervisor(home, hash, by);
  for (const signal of ['SIGTERM', 'SIGINT'] as const)
    process.on(
      signal,
      () =>
        void supervisor.leave(`Its supervisor was told to exit (${signal}).`, { isDismissed: by !== 'moss' }),
    );
  process.on('SIGHUP', () => {});

  let server: Server | undefined;
  let socket = '';
  async function listen(): Promise<void> {
    server?.close();
    socket = socketOf(home);
    rmSync(socket, { force: true });
    server = createServer((connection) => supervisor.meet(new Peer(connection, 'supervisor')));
    await once(server.listen(socket), 'listening');
  }
  // On a full disk there may be no socket, and the service must run all the same.
  await listen().catch(() => {});
  process.once('exit', () => rmSync(socket, { force: true }));
  setInterval(() => {
    if (!existsSync(servicePath(home))) void supervisor.leave('');
    // Some systems clear old files out of /tmp.
    else if (!existsSync(socket)) listen().catch(() => {});
  }, LOOK_MS);
  // An agent that has started this one in order to hold it gets there first.
  (await takeLock(`greet ${home}`).catch(() => undefined))?.();
  await supervisor.settle();
}
