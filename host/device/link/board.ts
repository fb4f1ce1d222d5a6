import { Readable, type Duplex, type Writable } from 'node:stream';
import { Metadata, status, type Client, type StatusObject } from '@grpc/grpc-js';
import type { MethodDefinition } from '@grpc/proto-loader';
import { Exit, MossError } from '../../../shared/error.ts';
import { errorIn, RAW_PREFIX } from '../../../shared/wire.ts';
import { clientOver, SILENCE_MS } from './channel.ts';
import { Deadline } from './link.ts';
import { LinkError, SilentAgent, type Transport } from './transport.ts';

/** A method of any service, as `service()` in shared/wire.ts gives it. */
export type Method<Request, Reply> = Pick<
  MethodDefinition<Request, never, unknown, Reply>,
  'path' | 'requestSerialize' | 'responseDeserialize'
>;

export interface CallOptions {
  /** The call is cancelled, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

interface Connection {
  stream: Duplex;
  client: Client;
  isSilent?: boolean;
}

function isStatus(error: unknown): error is StatusObject {
  return error instanceof Error && 'metadata' in error && error.metadata instanceof Metadata;
}

/** Runs `onAbort` if the signal is or becomes aborted. Returns what ends the wait. */
function whenAborted(signal: AbortSignal | undefined, onAbort: () => void): () => void {
  if (signal?.aborted) onAbort();
  signal?.addEventListener('abort', onAbort);
  return () => signal?.removeEventListener('abort', onAbort);
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    void work.then(resolve, reject).finally(whenAborted(signal, () => reject(signal?.reason)));
  });
}

/**
 * One board's agent. It dials at the first call, and again at the first call after a lost link. A call
 * rejects with the agent's own MossError, or with a LinkError. Close it, or the process will not end.
 */
export class Board {
  readonly id: string;
  readonly transport: Transport;
  readonly #silenceMs: number;
  /** Those that still work. */
  readonly #streams = new Set<Duplex>();
  #connection: Promise<Connection> | undefined;
  #isClosed = false;

  constructor(id: string, transport: Transport, options: { silenceMs?: number } = {}) {
    this.id = id;
    this.transport = transport;
    this.#silenceMs = options.silenceMs ?? SILENCE_MS;
  }

  /** One request, one reply: `board.call(Agent.Identify, {})`. */
  call<Request, Reply>(
    method: Method<Request, Reply>,
    request: NoInfer<Request>,
    options: CallOptions = {},
  ): Promise<Reply> {
    return this.upload(method, [request], options);
  }

  /** Many requests, one reply. The requests are drawn no faster than the link takes them. */
  async upload<Request, Reply>(
    { path, requestSerialize, responseDeserialize }: Method<Request, Reply>,
    requests: Iterable<NoInfer<Request>> | AsyncIterable<NoInfer<Request>>,
    { signal }: CallOptions = {},
  ): Promise<Reply> {
    const connection = await this.#connect(signal);
    const source = Readable.from(requests, { highWaterMark: 1 });
    let release = (): void => {};
    try {
      return await new Promise<Reply>((resolve, reject) => {
        const call = connection.client.makeClientStreamRequest(
          path,
          requestSerialize,
          responseDeserialize,
          (error, reply) => (reply === undefined ? reject(error) : resolve(reply)),
        );
        release = whenAborted(signal, () => call.cancel());
        // Ending the call here would tell the agent that it has everything.
        source.once('error', (error) => {
          reject(error);
          call.cancel();
        });
        source.pipe<Writable>(call);
      });
    } catch (error) {
      throw this.#explain(error, connection, signal);
    } finally {
      release();
      source.destroy();
    }
  }

  /** One request, many replies. Leaving the loop cancels the call. */
  async *stream<Request, Reply>(
    { path, requestSerialize, responseDeserialize }: Method<Request, Reply>,
    request: NoInfer<Request>,
    { signal }: CallOptions = {},
  ): AsyncGenerator<Reply, void> {
    const connection = await this.#connect(signal);
    const call = connection.client.makeServerStreamRequest(
      path,
      requestSerialize,
      responseDeserialize,
      request,
    );
    // Cancelling raises an error, also when the loop has been left.
    call.on('error', () => {});
    const release = whenAborted(signal, () => call.cancel());
    try {
      yield* call;
    } catch (error) {
      throw this.#explain(error, connection, signal);
    } finally {
      release();
      call.cancel();
    }
  }

  /** A plain byte stream to the agent's `raw(name, …)` handler, for bulk that gRPC would move slowly. */
  async raw(name: string, { signal }: CallOptions = {}): Promise<Duplex> {
    const stream = await unlessAborted(this.#open(), signal);
    stream.write(`${RAW_PREFIX}${name}\n`);
    return stream;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const stream of this.#streams) stream.destroy();
    await this.transport.close();
  }

  async #open(): Promise<Duplex> {
    const stream = this.#isClosed ? undefined : await this.transport.open();
    if (stream === undefined || this.#isClosed) {
      stream?.destroy();
      throw new MossError(Exit.device, `The link to ${this.id} has been closed.`);
    }
    this.#streams.add(stream);
    stream.on('error', () => stream.destroy());
    stream.once('close', () => this.#streams.delete(stream));
    return stream;
  }

  async #dial(): Promise<Connection> {
    const stream = await this.#open();
    const client = await clientOver(stream, this.#silenceMs);
    if (this.#streams.has(stream)) stream.once('close', () => client.close());
    else client.close();
    const connection: Connection = { stream, client };
    // Pings begin only after the agent's greeting, and the kernel takes a connection for a frozen agent too.
    const greeting = new Deadline(this.#silenceMs, () => {
      connection.isSilent = true;
      stream.destroy();
    });
    client.waitForReady(Infinity, () => greeting.stop());
    return connection;
  }

  async #connect(signal: AbortSignal | undefined): Promise<Connection> {
    signal?.throwIfAborted();
    const isFresh = this.#connection === undefined;
    const attempt = (this.#connection ??= this.#dial().catch((error: unknown) => {
      this.#connection = undefined;
      throw error;
    }));
    const connection = await unlessAborted(attempt, signal);
    if (this.#streams.has(connection.stream)) return connection;
    if (this.#connection === attempt) this.#connection = undefined;
    if (isFresh) throw this.#lost();
    return this.#connect(signal);
  }

  #lost(cause?: unknown): LinkError {
    return new LinkError(`The link to ${this.id} was lost.`, { next: `moss device test ${this.id}`, cause });
  }

  #explain(error: unknown, connection: Connection, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted) return signal.reason;
    if (!isStatus(error)) return error;
    const sent = errorIn(error);
    if (sent) return sent;
    if (error.code === status.RESOURCE_EXHAUSTED || error.code === status.UNIMPLEMENTED) {
      return new MossError(Exit.device, `The agent on ${this.id} refused a call: ${error.details}`);
    }
    this.#streams.delete(connection.stream);
    connection.stream.destroy();
    return connection.isSilent ? new SilentAgent(this.id) : this.#lost(error);
  }
}
