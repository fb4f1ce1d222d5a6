// A command's use of a held link. The lease lasts as long as its connection, which carries the login's questions
// and progress. Each call and each stream has a connection of its own, so none waits for another.
import { rmSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { childEnvironment, keepSecret, keepSecretVariable } from '../../../../shared/secrets.ts';
import type { Device } from '../../registry/device.ts';
import type { Report } from '../../ssh/report.ts';
import type { StageSpec } from '../../ssh/stage.ts';
import type { DeviceLinkOptions } from '../device-link.ts';
import { Deadline, patienceMs } from '../link.ts';
import { type Calls, lostLink, type Terminal, type TerminalRequest } from '../transport.ts';
import { callHolder, type ToHolder } from './frames.ts';
import { BEAT_MS, errorOf, type FromHolder, type LeaseRequest, type Question, type Work } from './notes.ts';
import { findPlace, type Place } from './place.ts';
import { holdMs } from './setting.ts';

const TRIES = 3;
/** Counted in beats and not in time, since this process may itself have been stopped or busy. */
const MOST_UNANSWERED = 4;

type Granted = Extract<FromHolder, { type: 'leased' }>;
type Outcome = Granted | Error | 'declined' | 'gone';

/** Follows the lease's connection for as long as it lasts. Resolves at the holder's decision. */
function follow(holder: ToHolder, id: string, { prompt, onProgress }: DeviceLinkOptions): Promise<Outcome> {
  const questions = new Map<number, AbortController>();
  let unanswered = 0;
  const beats = setInterval(
    () => (++unanswered > MOST_UNANSWERED ? holder.close() : holder.send({ type: 'beat' })),
    BEAT_MS,
  ).unref();

  async function answer(question: number, { kind, text }: Question): Promise<void> {
    const asking = new AbortController();
    questions.set(question, asking);
    try {
      const given = kind === 'variable' ? process.env[text] : await prompt?.[kind](text, asking.signal);
      if (kind !== 'line') keepSecret(given ?? '');
      holder.send({ type: 'answer', question, text: given });
    } catch (error) {
      if (!asking.signal.aborted) throw error;
    }
  }

  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      reject(error);
      holder.close();
    };
    async function listen(): Promise<void> {
      for (let note; (note = await holder.nextNote()); unanswered = 0) {
        if (note.type === 'progress') onProgress?.(note.progress);
        else if (note.type === 'question') answer(note.question, note).catch(fail);
        else if (note.type === 'withdrawn') questions.get(note.question)?.abort();
        else if (note.type === 'leased') resolve(note);
        else if (note.type === 'failed') resolve(errorOf(note, id));
        else if (note.type === 'declined') resolve('declined');
      }
    }
    void listen()
      .catch(fail)
      .finally(() => {
        clearInterval(beats);
        for (const asking of questions.values()) asking.abort();
        resolve('gone');
      });
  });
}

async function reachHolder(place: Place, device: string | Device): Promise<ToHolder | undefined> {
  const running = await callHolder(place.socket);
  if (running) return running;
  // A mistyped name starts no process.
  if (typeof device === 'string') (await import('../../registry/registry.ts')).findDevice(device);
  const { startHolder } = await import('./start.ts');
  return (await startHolder(place)) ? callHolder(place.socket) : undefined;
}

/** Undefined if the link is not to be held, or cannot be. The signal ends the lease. */
export async function takeLease(
  device: string | Device,
  options: DeviceLinkOptions,
  signal: AbortSignal,
): Promise<Lease | undefined> {
  const idleMs = holdMs();
  const place = idleMs > 0 ? findPlace() : undefined;
  if (!place) return undefined;
  const { prompt, needsAgent = true, isThorough = false } = options;
  const terms = { holdMs: idleMs, canAsk: prompt !== undefined, needsAgent, isThorough };
  const request: LeaseRequest = { type: 'lease', device, env: childEnvironment(), ...terms };
  const greetingMs = Math.max(patienceMs(), BEAT_MS);
  for (let tries = 0; tries < TRIES; tries++) {
    const holder = await reachHolder(place, device);
    if (!holder) return undefined;
    const leave = (): void => holder.close();
    if (signal.aborted) leave();
    signal.addEventListener('abort', leave);
    // The system takes a connection for a frozen holder too. Without its socket, that one ends when it wakes.
    const greeting = new Deadline(greetingMs, () =>
      setImmediate(() => {
        if (holder.socket.bytesRead > 0) return;
        rmSync(place.socket, { force: true });
        leave();
      }),
    );
    holder.socket.once('close', () => {
      greeting.stop();
      signal.removeEventListener('abort', leave);
    });
    holder.send(request);
    const outcome = await follow(holder, typeof device === 'string' ? device : device.id, options);
    signal.throwIfAborted();
    if (outcome === 'gone') continue;
    if (outcome !== 'declined' && !(outcome instanceof Error))
      return new Lease(place.socket, holder, outcome);
    leave();
    if (outcome === 'declined') return undefined;
    throw outcome;
  }
  return undefined;
}

export class Lease implements Calls {
  readonly device: Device;
  readonly usedPassword: boolean;
  readonly #socket: string;
  readonly #holder: ToHolder;
  readonly #lease: number;
  readonly #connections = new Set<ToHolder>();

  constructor(socket: string, holder: ToHolder, granted: Granted) {
    this.#socket = socket;
    this.#holder = holder;
    this.#lease = granted.lease;
    this.device = granted.device;
    this.usedPassword = granted.usedPassword;
    for (const name of granted.secretVariables) keepSecretVariable(name);
    holder.socket.once('close', () => {
      for (const connection of this.#connections) connection.close();
    });
  }

  /** The link or the holder has gone. */
  get isOver(): boolean {
    return this.#holder.socket.destroyed;
  }

  async upload(path: string, requests: AsyncIterable<Buffer>, signal?: AbortSignal): Promise<Buffer> {
    const call = await this.#begin({ type: 'upload', path }, signal);
    async function send(): Promise<void> {
      for await (const request of requests) {
        await call.sendPaced(request);
        if (call.socket.destroyed) return;
      }
      call.send({ type: 'end' });
    }
    try {
      const reply = await new Promise<FromHolder | Buffer | undefined>((resolve, reject) => {
        send().catch(reject);
        call.next().then(resolve, reject);
      });
      if (Buffer.isBuffer(reply)) return reply;
      throw this.#failure(reply, signal);
    } finally {
      call.close();
    }
  }

  async *stream(path: string, request: Buffer, signal?: AbortSignal): AsyncGenerator<Buffer, void> {
    const call = await this.#begin({ type: 'stream', path }, signal);
    try {
      call.send(request);
      let reply;
      while (Buffer.isBuffer((reply = await call.next())) && !signal?.aborted) yield reply;
      if (Buffer.isBuffer(reply) || reply?.type !== 'end') throw this.#failure(reply, signal);
    } finally {
      call.close();
    }
  }

  async open(): Promise<Duplex> {
    return (await this.#openChannel({ type: 'open' })).stream;
  }

  terminal(request: TerminalRequest): Promise<Terminal> {
    return this.#openChannel({ type: 'terminal', request });
  }

  async runStage(spec: Omit<StageSpec, 'input' | 'onSent'>): Promise<Report> {
    const { Report } = await import('../../ssh/report.ts');
    const call = await this.#begin({ type: 'stage', spec });
    const reply = await call.nextNote().finally(() => call.close());
    if (reply?.type === 'report') return Report.from(reply.facts);
    throw this.#failure(reply);
  }

  async #openChannel(work: Work): Promise<Terminal> {
    const { channelOver } = await import('./channel.ts');
    const call = await this.#begin(work);
    const reply = await call.nextNote();
    if (reply?.type === 'opened') return channelOver(call, this.device.id);
    call.close();
    throw this.#failure(reply);
  }

  async #begin(work: Work, signal?: AbortSignal): Promise<ToHolder> {
    const call = await callHolder(this.#socket);
    if (!call || this.isOver || signal?.aborted) {
      call?.close();
      throw this.#failure(undefined, signal);
    }
    const cancel = (): void => call.close();
    signal?.addEventListener('abort', cancel);
    this.#connections.add(call);
    call.socket.once('close', () => {
      this.#connections.delete(call);
      signal?.removeEventListener('abort', cancel);
    });
    call.send({ ...work, lease: this.#lease });
    return call;
  }

  #failure(reply: FromHolder | Buffer | undefined, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    if (!Buffer.isBuffer(reply) && reply?.type === 'failed') return errorOf(reply, this.device.id);
    // The holder has gone, or no longer knows this lease. The next call takes a new one.
    this.#holder.close();
    return lostLink(this.device.id);
  }
}
