// Measures a service. Its supervisor lends the pipes, so its lines are stamped exactly as those of a check's own workload.
import { EventEmitter, once } from 'node:events';
import { constants, openSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../../shared/error.ts';
import type { Peer, PipeOffer, ServiceProcess } from '../../services/peer.ts';
import type { ExitStatus } from '../child.ts';
import { Family } from '../family.ts';
import type { Process } from '../processes.ts';
import type { Recorder } from '../recorder.ts';
import type { Stamper } from '../stamper.ts';
import { isLineEnd } from './follow.ts';

/** Lines that waited in a pipe while it changed hands would be stamped together, and pass for a high rate. */
const HANDOVER_MS = 50;

export interface LoanHost {
  recorder: Recorder;
  stamper: Stamper | undefined;
  /** Call before any output. */
  announce: (pid: number, timeMs: number) => void;
  hear: (name: string, data: Buffer, isStderr: boolean, timeMs: number) => void;
  /** The records lack some of the output, so the job proves nothing. */
  lose: (reason: string) => void;
}

export class Loan {
  readonly #peer: Peer;
  readonly #host: LoanHost;
  readonly #pipes = new Map<number, () => Promise<void>>();
  readonly #withdrawals: Promise<unknown>[] = [];
  readonly #withdrawn = new EventEmitter().setMaxListeners(0);
  readonly #exited: Promise<ExitStatus>;
  /** What is stamped earlier goes to the service's log alone. */
  #fromMs = Infinity;
  /** What a new service prints before its start has been recorded. */
  #early: (() => void)[] | undefined;
  #hasEnded = false;
  #isOver = false;
  /** A shipment's connection is its hold as well, and lasts longer. */
  #isOwn = false;

  constructor(peer: Peer, host: LoanHost) {
    this.#peer = peer;
    this.#host = host;
    peer.handlers.offer = (offer) => this.#open(offer).then(() => null);
    peer.handlers.withdraw = ({ id }) => this.#close(id).then(() => (this.#withdrawn.emit(String(id)), null));
    this.#exited = new Promise((resolve) => {
      peer.handlers.ended = ({ reason, ...status }) => {
        this.#hasEnded = true;
        // Where no process gave a status, only the supervisor's words say what happened.
        resolve(status.exitCode < 0 ? { ...status, failedLine: reason } : status);
        return null;
      };
    });
    void peer.closed.then(
      () => this.#isOver || host.lose("The service's supervisor ended while the job ran."),
    );
  }

  /** Has the release started, and hears it from its first line. */
  async launch(tree: string): Promise<Process[]> {
    this.#fromMs = this.#host.recorder.now();
    this.#early = [];
    const processes = this.#begin(await this.#peer.call('launch', { tree }));
    for (const hear of this.#early.splice(0)) hear();
    this.#early = undefined;
    return processes;
  }

  /** Hears what is running from its next line on. */
  async borrow(): Promise<Process[]> {
    this.#isOwn = true;
    const processes = await this.#peer.call('borrow', null);
    await setTimeout(HANDOVER_MS);
    this.#host.stamper?.catchUp();
    this.#fromMs = this.#host.recorder.now();
    return this.#begin(processes);
  }

  async giveBack(): Promise<void> {
    // The supervisor withdraws each pipe of a service that has ended, once its last words are in there.
    if (this.#hasEnded) await Promise.race([Promise.all(this.#withdrawals), this.#peer.closed]);
    await Promise.all([...this.#pipes.keys()].map((id) => this.#close(id)));
    await this.#peer.call('giveBack', null).catch((error: unknown) => {
      if (this.#fromMs < Infinity)
        this.#host.lose(`The service's output was not read to the end. ${messageOf(error)}`);
    });
    this.#isOver = true;
    if (this.#isOwn) this.#peer.close();
  }

  #begin(processes: ServiceProcess[]): Process[] {
    const startMs = this.#fromMs;
    this.#host.announce(processes[0]?.lineage.pid ?? 0, startMs);
    return processes.map(({ name, lineage }) => ({
      name,
      family: new Family(lineage),
      startMs,
      exited: this.#exited,
    }));
  }

  async #open({ id, name, isStderr, path, relay, isInsideLine }: PipeOffer): Promise<void> {
    const { stamper, hear, lose } = this.#host;
    this.#withdrawals.push(once(this.#withdrawn, String(id)));
    let isSkipping = isInsideLine;
    const onData = (data: Buffer, timeMs: number): void => {
      this.#peer.tell('heard', { id, data: data.toString('base64') });
      if (timeMs < this.#fromMs) return void (isSkipping = !isLineEnd(data.at(-1)));
      const start = isSkipping ? data.findIndex(isLineEnd) + 1 : 0;
      if (isSkipping && start === 0) return;
      isSkipping = false;
      const rest = this.#early ? Buffer.from(data.subarray(start)) : data.subarray(start);
      if (this.#early) this.#early.push(() => hear(name, rest, isStderr, timeMs));
      else if (rest.length > 0) hear(name, rest, isStderr, timeMs);
    };
    try {
      const closing = stamper?.read(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), relay, onData);
      if (closing) this.#pipes.set(id, async () => (await closing)());
      await closing;
    } catch (error) {
      lose(`The service's output cannot be read: ${messageOf(error)}`);
    }
  }

  /** Takes the last of its output. Both sides may ask for that at once. */
  async #close(id: number): Promise<void> {
    const closed = this.#pipes.get(id)?.();
    if (closed) this.#pipes.set(id, () => closed);
    await closed;
  }
}
