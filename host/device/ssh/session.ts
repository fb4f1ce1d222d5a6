// A login that has succeeded, and the channels that it can open.
import { once, setMaxListeners } from 'node:events';
import type { Duplex } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { Client, ClientCallback, ClientChannel } from 'ssh2';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { Deadline, patienceMs } from '../link/link.ts';
import { LinkError, type Terminal, type TerminalExit, type TerminalRequest } from '../link/transport.ts';
import type { Connection } from './handshake.ts';
import { asStream } from './socket.ts';

const EXEC_TRIES = 7;

export class Session {
  readonly id: string;
  /** Whether the server has ever refused one more session, even after a wait. */
  isFull = false;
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

  /** ssh2 has no ping of its own. Every server answers a request to cancel a forward that was never made. */
  async answersWithin(ms: number): Promise<boolean> {
    if (this.ended.aborted) return false;
    const { client, socket } = this.#connections[0];
    let settle = (_isAlive: boolean): void => {};
    const answered = new Promise<boolean>((resolve) => (settle = resolve));
    const [alive, dead] = [(): void => settle(true), (): void => settle(false)];
    // An answer that came while this process was busy is read before the immediate.
    const deadline = new Deadline(ms, () => setImmediate(dead));
    // Behind an upload the answer is slow, but other bytes show as well that the link lives.
    const busy = new Deadline(ms / 2, () => socket.once('data', alive));
    this.ended.addEventListener('abort', dead);
    try {
      client.unforwardIn('127.0.0.1', 0, () => setImmediate(alive));
      return (await answered) && !this.ended.aborted;
    } catch {
      return false;
    } finally {
      deadline.stop();
      busy.stop();
      socket.off('data', alive);
      this.ended.removeEventListener('abort', dead);
    }
  }

  exec(command: string): Promise<ClientChannel> {
    return this.#openChannel((client, done) => client.exec(command, done));
  }

  async terminal({ term, columns, rows, command }: TerminalRequest): Promise<Terminal> {
    const pty = { term, cols: columns, rows };
    let status: TerminalExit | undefined;
    const channel = await this.#openChannel((client, done) => {
      // The status can come in the same packet as the channel, before a promise would hand that over.
      const listen: ClientCallback = (error, opened) => {
        if (!error) {
          opened.once('exit', (code: number | null, signal = 'SIGHUP') => {
            status = code === null ? { signal } : { code };
          });
        }
        done(error, opened);
      };
      if (command === undefined) client.shell(pty, listen);
      else client.exec(command, { pty }, listen);
    }).catch((error: unknown) => {
      this.ended.throwIfAborted();
      throw new MossError(Exit.device, `${this.id} gave no terminal: ${messageOf(error)}`, {
        next: "Look at PermitTTY and MaxSessions in the board's sshd_config, and at the key's line in authorized_keys.",
      });
    });
    channel.stderr.resume();
    const stream = this.streamOver(channel);
    const exit = new Promise<TerminalExit>((resolve, reject) => {
      const settle = (): void =>
        status ? resolve(status) : reject(this.ended.reason ?? this.#lost('the terminal closed'));
      channel.once('exit', settle);
      stream.once('close', settle);
      if (status) settle();
    });
    // A caller that hangs up does not wait for the status.
    exit.catch(() => {});
    return { stream, exit, resize: (size) => channel.setWindow(size.rows, size.columns, 0, 0) };
  }

  /** A server that allows few sessions frees the last one a moment after it has closed, so this waits for room. */
  async #openChannel(request: (client: Client, done: ClientCallback) => void): Promise<ClientChannel> {
    const { client } = this.#connections[0];
    for (let tries = 1; ; tries++) {
      this.ended.throwIfAborted();
      try {
        return await new Promise((resolve, reject) => {
          request(client, (error, channel) => (error ? reject(error) : resolve(channel)));
        });
      } catch (error) {
        this.ended.throwIfAborted();
        if (!/channel open failure/i.test(messageOf(error))) throw error;
        if (tries === EXEC_TRIES) {
          this.isFull = true;
          throw error;
        }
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
