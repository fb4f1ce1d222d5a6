import type { Duplex } from 'node:stream';
import type { MethodDefinition } from '@grpc/proto-loader';
import { untilAborted } from '../../../shared/abort.ts';
import { RAW_PREFIX } from '../../../shared/wire.ts';
import { type Calls, closedLink, type Transport } from './transport.ts';

/** A method of any service, as `service()` in shared/wire.ts gives it. */
export type Method<Request, Reply> = Pick<
  MethodDefinition<Request, never, unknown, Reply>,
  'path' | 'requestSerialize' | 'responseDeserialize'
>;

export interface CallOptions {
  /** The call is cancelled, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

/**
 * One board's agent. It dials at the first call, and again at the first call after a lost link. A call
 * rejects with the agent's own MossError, or with a LinkError. Close it, or the process will not end.
 */
export class Board {
  readonly id: string;
  readonly transport: Transport;
  readonly #silenceMs: number | undefined;
  readonly #streams = new Set<Duplex>();
  #ownCalls: Promise<Calls> | undefined;
  #isClosed = false;

  constructor(id: string, transport: Transport, options: { silenceMs?: number } = {}) {
    this.id = id;
    this.transport = transport;
    this.#silenceMs = options.silenceMs;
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
    async function* encoded(): AsyncGenerator<Buffer> {
      for await (const request of requests) yield requestSerialize(request);
    }
    const calls = await untilAborted(() => this.#calls(), signal);
    return responseDeserialize(await calls.upload(path, encoded(), signal));
  }

  /** One request, many replies. Leaving the loop cancels the call. */
  async *stream<Request, Reply>(
    { path, requestSerialize, responseDeserialize }: Method<Request, Reply>,
    request: NoInfer<Request>,
    { signal }: CallOptions = {},
  ): AsyncGenerator<Reply, void> {
    const calls = await untilAborted(() => this.#calls(), signal);
    for await (const reply of calls.stream(path, requestSerialize(request), signal))
      yield responseDeserialize(reply);
  }

  /** A plain byte stream to the agent's `raw(name, …)` handler, for bulk that gRPC would move slowly. */
  async raw(name: string, { signal }: CallOptions = {}): Promise<Duplex> {
    const stream = await untilAborted(() => this.#open(), signal);
    stream.write(`${RAW_PREFIX}${name}\n`);
    return stream;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const stream of this.#streams) stream.destroy();
    await this.transport.close();
  }

  /** gRPC takes longer to load than a short command takes to run, so it is loaded only where it is spoken. */
  async #calls(): Promise<Calls> {
    if (this.#isClosed) throw closedLink(this.id);
    return (
      (await this.transport.calls?.()) ??
      (this.#ownCalls ??= import('./grpc.ts').then(
        ({ GrpcCalls }) => new GrpcCalls(this.id, () => this.#open(), this.#silenceMs),
      ))
    );
  }

  async #open(): Promise<Duplex> {
    const stream = this.#isClosed ? undefined : await this.transport.open();
    if (stream === undefined || this.#isClosed) {
      stream?.destroy();
      throw closedLink(this.id);
    }
    this.#streams.add(stream);
    stream.on('error', () => stream.destroy());
    stream.once('close', () => this.#streams.delete(stream));
    return stream;
  }
}
