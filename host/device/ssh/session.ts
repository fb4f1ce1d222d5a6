// A login that has succeeded, and the channels that it can open.
import { once, setMaxListeners } from 'node:events';
import type { Duplex } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { ClientChannel } from 'ssh2';
import { messageOf } from '../../../shared/error.ts';
import { Deadline, patienceMs } from '../link/link.ts';
import { LinkError } from '../link/transport.ts';
import type { Connection } from './handshake.ts';
import { asStream } from './socket.ts';

const EXEC_TRIES = 7;

export class Session {
  readonly id: string;
  readonly #connections: [board: Connection, ...jumps: Connection[]];
  readonly #ended = new AbortController();
  #forwards = true;

  /** `signal` ends the session. */
  constructor(id: string, connections: [board: Connection, ...jumps: Connection[]], signal?: AbortSignal) {
    this.id = id;
    this.#connections = connections;
    // One listener for each open channel.
    setMaxListeners(0, this.#ended.signal);
    for (const { client } of connections) {
      client.on('error', (error) => this.#end(this.#lost(messageOf(error))));
      client.on('close', () => this.#end(this.#lost('the connection closed')));
    }
    const stop = (): void => this.#end(signal?.reason);
    signal?.addEventListener('abort', stop, { signal: this.#ended.signal });
    if (signal?.aborted) stop();
  }

  /** Aborted, with the reason, once the session is over. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  close(): void {
    this.#end(this.#lost('it was closed'));
  }

  /** Resolves when the next bytes come from the board. */
  async heard(): Promise<void> {
    await once(this.#connections[0].socket, 'data', { signal: this.ended });
  }

  /** A server that allows few sessions frees the last one a moment after it has closed, so this waits for room. */
  async exec(command: string): Promise<ClientChannel> {
    const { client } = this.#connections[0];
    for (let tries = 1; ; tries++) {
      this.ended.throwIfAborted();
      try {
        return await new Promise((resolve, reject) => {
          client.exec(command, (error, channel) => (error ? reject(error) : resolve(channel)));
        });
      } catch (error) {
        this.ended.throwIfAborted();
        if (tries === EXEC_TRIES || !/channel open failure/i.test(messageOf(error))) throw error;
        await setTimeout(10 * 2 ** tries);
      }
    }
  }

  /** Undefined if nothing listens there, or if the server refuses to forward or gives no answer. */
  async forward(socketPath: string): Promise<Duplex | undefined> {
    if (!this.#forwards) return undefined;
    this.ended.throwIfAborted();
    const channel = await new Promise<ClientChannel | undefined>((resolve) => {
      const deadline = new Deadline(patienceMs(), () => {
        this.#forwards = false;
        resolve(undefined);
      });
      this.#connections[0].client.openssh_forwardOutStreamLocal(socketPath, (error, opened) => {
        deadline.stop();
        if (!error && !this.#forwards) opened.close();
        resolve(error ? undefined : opened);
      });
    });
    return channel && this.streamOver(channel);
  }

  /** It closes with the session, whether or not it is being read. */
  streamOver(channel: ClientChannel): Duplex {
    this.ended.throwIfAborted();
    const stream = asStream(channel);
    const destroy = (): void => void stream.destroy();
    this.ended.addEventListener('abort', destroy);
    return stream.once('close', () => this.ended.removeEventListener('abort', destroy));
  }

  #lost(why: string): LinkError {
    return new LinkError(`The link to ${this.id} was lost: ${why}.`, { next: `moss device test ${this.id}` });
  }

  #end(reason: unknown): void {
    if (this.ended.aborted) return;
    this.#ended.abort(reason);
    // Disconnect properly, so that the board logs no error, but do not wait: a stalled link would never answer.
    for (const { client, socket } of this.#connections) {
      client.end();
      socket.uncork();
      socket.destroy();
    }
  }
}
