// gRPC calls to one agent. It dials at the first call, and again at the first call after a lost link.
import { Readable, type Duplex, type Writable } from 'node:stream';
import { Metadata, status, type Client, type StatusObject } from '@grpc/grpc-js';
import { untilAborted } from '../../../shared/abort.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { errorIn } from '../../../shared/wire-errors.ts';
import { clientOver, SILENCE_MS } from './channel.ts';
import { Deadline } from './link.ts';
import { type Calls, lostLink, SilentAgent } from './transport.ts';

interface Connection {
  stream: Duplex;
  client: Client;
  isSilent?: boolean;
}

const asItIs = (message: Buffer): Buffer => message;

function isStatus(error: unknown): error is StatusObject {
  return error instanceof Error && 'metadata' in error && error.metadata instanceof Metadata;
}

/** Runs `onAbort` if the signal is or becomes aborted. Returns what ends the wait. */
function whenAborted(signal: AbortSignal | undefined, onAbort: () => void): () => void {
  if (signal?.aborted) onAbort();
  signal?.addEventListener('abort', onAbort);
  return () => signal?.removeEventListener('abort', onAbort);
}

/** Whoever supplies the streams also ends them. */
export class GrpcCalls implements Calls {
  readonly #id: string;
  readonly #open: () => Promise<Duplex>;
  readonly #silenceMs: number;
  #connection: Promise<Connection> | undefined;

  constructor(id: string, open: () => Promise<Duplex>, silenceMs = SILENCE_MS) {
    this.#id = id;
    this.#open = open;
    this.#silenceMs = silenceMs;
  }

  /** Reaches the agent now, unless it has been reached. */
  async connect(signal?: AbortSignal): Promise<void> {
    await this.#connect(signal);
  }

  async upload(path: string, requests: AsyncIterable<Buffer>, signal?: AbortSignal): Promise<Buffer> {
    const connection = await this.#connect(signal);
    const source = Readable.from(requests, { highWaterMark: 1 });
    let release = (): void => {};
    try {
      return await new Promise<Buffer>((resolve, reject) => {
        const call = connection.client.makeClientStreamRequest(path, asItIs, asItIs, (error, reply) =>
          reply === undefined ? reject(error) : resolve(reply),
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

  async *stream(path: string, request: Buffer, signal?: AbortSignal): AsyncGenerator<Buffer, void> {
    const connection = await this.#connect(signal);
    const call = connection.client.makeServerStreamRequest(path, asItIs, asItIs, request);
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

  async #dial(): Promise<Connection> {
    const stream = await this.#open();
    stream.on('error', () => stream.destroy());
    const client = await clientOver(stream, this.#silenceMs);
    if (stream.destroyed) client.close();
    else stream.once('close', () => client.close());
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
    const connection = await untilAborted(() => attempt, signal);
    if (!connection.stream.destroyed) return connection;
    if (this.#connection === attempt) this.#connection = undefined;
    if (isFresh) throw lostLink(this.#id);
    return this.#connect(signal);
  }

  #explain(error: unknown, connection: Connection, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted) return signal.reason;
    if (!isStatus(error)) return error;
    const sent = errorIn(error);
    if (sent) return sent;
    if (error.code === status.RESOURCE_EXHAUSTED || error.code === status.UNIMPLEMENTED) {
      return new MossError(Exit.device, `The agent on ${this.#id} refused a call: ${error.details}`);
    }
    connection.stream.destroy();
    return connection.isSilent ? new SilentAgent(this.#id) : lostLink(this.#id, error);
  }
}
