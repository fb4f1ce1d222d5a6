// How a service plugs into the agent: it exports a function from the Context to a list of routes.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import type * as grpc from '@grpc/grpc-js';
import type { MethodDefinition } from '@grpc/proto-loader';
import type { Logger } from 'pino';
import { statusOf } from '../shared/wire-errors.ts';
import type { JobTable } from './jobs/table.ts';

export interface Context {
  /** The agent folder. Other versions of the agent may be using it at the same time. */
  folder: string;
  hash: string;
  log: Logger;
  /** Keeps the agent from exiting as idle, until the returned function is called. */
  stayAwake: () => () => void;
  /** Stops this agent's jobs and stops listening. The process ends once its last replies have left. */
  exit: (reason: string) => Promise<void>;
  jobs: JobTable;
}

export type Route =
  | { kind: 'grpc'; path: string; register: (server: grpc.Server, log: Logger) => void }
  | { kind: 'raw'; name: string; handle: (socket: Socket) => Promise<void> };

type Method<Request, Reply> = Pick<
  MethodDefinition<never, Reply, Request, unknown>,
  'path' | 'requestDeserialize' | 'responseSerialize'
>;

type Call<Request, Reply> = grpc.ServerUnaryCall<Request, Reply> &
  grpc.ServerReadableStream<Request, Reply> &
  grpc.ServerWritableStream<Request, Reply>;

function route<Request, Reply>(
  { path, requestDeserialize, responseSerialize }: Method<Request, Reply>,
  type: 'unary' | 'clientStream' | 'serverStream',
  answer: (call: Call<Request, Reply>, signal: AbortSignal) => Promise<Reply | undefined>,
): Route {
  const register = (server: grpc.Server, log: Logger): void => {
    const handler = (call: Call<Request, Reply>, done?: grpc.sendUnaryData<Reply>): void => {
      const cancelled = new AbortController();
      call.once('cancelled', () => cancelled.abort('cancelled'));
      answer(call, cancelled.signal).then(
        (reply) => done?.(null, reply),
        (error: unknown) => {
          if (cancelled.signal.aborted) return;
          log.warn({ err: error, path }, 'call failed');
          if (done) done(statusOf(error));
          else call.emit('error', statusOf(error));
        },
      );
    };
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `type` tells gRPC which kind of call to pass
    const untyped = handler as grpc.UntypedHandleCall;
    server.register(path, untyped, responseSerialize, requestDeserialize, type);
  };
  return { kind: 'grpc', path, register };
}

/** Answers `board.call`. A thrown MossError reaches the host whole. The signal aborts if the host leaves. */
export function unary<Request, Reply>(
  method: Method<Request, Reply>,
  handle: (request: Request, signal: AbortSignal) => NoInfer<Reply> | Promise<NoInfer<Reply>>,
): Route {
  return route(method, 'unary', async (call, signal) => handle(call.request, signal));
}

/** Answers `board.stream`. Replies are drawn no faster than the link takes them. */
export function streaming<Request, Reply>(
  method: Method<Request, Reply>,
  handle: (request: Request, signal: AbortSignal) => AsyncIterable<NoInfer<Reply>>,
): Route {
  return route(method, 'serverStream', async (call, signal) => {
    for await (const reply of handle(call.request, signal)) {
      signal.throwIfAborted();
      if (!call.write(reply)) await once(call, 'drain', { signal });
    }
    call.end();
    return undefined;
  });
}

/** Answers `board.upload`. If the host leaves half-way, the loop over `requests` throws. */
export function receiving<Request, Reply>(
  method: Method<Request, Reply>,
  handle: (requests: AsyncIterable<Request>, signal: AbortSignal) => Promise<NoInfer<Reply>>,
): Route {
  return route(method, 'clientStream', (call, signal) => {
    async function* requests(): AsyncGenerator<Request> {
      yield* call.iterator({ destroyOnReturn: false });
      // Node ends a cancelled stream as it ends a whole one, and says which it was a moment later.
      await new Promise(setImmediate);
      signal.throwIfAborted();
    }
    return handle(requests(), signal);
  });
}

/** Answers `board.raw(name)`. The socket may be half closed; it is ended when `handle` has settled. */
export function raw(name: string, handle: (socket: Socket) => Promise<void>): Route {
  return { kind: 'raw', name, handle };
}
